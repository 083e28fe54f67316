package io.rdmashuffle.spark.compat;

import java.util.ArrayList;
import java.util.List;

/** Scala's sequences, whose type differs between 2.12 and 2.13. */
final class Sequences {
  private Sequences() {}

  static <T> List<T> listOf(Object sequence, Class<T> type) {
    List<T> list = new ArrayList<>();
    for (scala.collection.Iterator<?> all = ((scala.collection.Iterable<?>) sequence).iterator();
        all.hasNext(); ) {
      list.add(type.cast(all.next()));
    }
    return list;
  }
}
