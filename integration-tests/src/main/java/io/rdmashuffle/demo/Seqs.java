package io.rdmashuffle.demo;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import scala.collection.Seq;

/** Calls Spark's methods that return a Seq, which is another class in Scala 2.12 than in 2.13. */
public final class Seqs {
  private Seqs() {}

  public static List<Object> call(Object owner, String method, String... arguments) {
    Class<?>[] types = Stream.of(arguments).map(String::getClass).toArray(Class<?>[]::new);
    try {
      List<Object> elements = new ArrayList<>();
      ((Seq<?>) owner.getClass().getMethod(method, types).invoke(owner, (Object[]) arguments))
          .foreach(elements::add);
      return elements;
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("can't call " + method, e);
    }
  }
}
