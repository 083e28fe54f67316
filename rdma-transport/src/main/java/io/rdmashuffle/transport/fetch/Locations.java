package io.rdmashuffle.transport.fetch;

import io.rdmashuffle.transport.protocol.Location;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Map id to location, without boxing: a warm fetch looks up every block. */
final class Locations {
  private long[] mapIds = new long[8];
  private @Nullable Location[] locations = new Location[8];
  private int count;

  @Nullable Location get(long mapId) {
    return locations[indexOf(mapId)];
  }

  void put(long mapId, Location location) {
    int index = indexOf(mapId);
    count += locations[index] == null ? 1 : 0;
    mapIds[index] = mapId;
    locations[index] = location;
    if (count > mapIds.length / 2) {
      rebuild(mapIds.length * 2, kept -> true);
    }
  }

  void forgetUnexposed() {
    rebuild(mapIds.length, Location::isExposed);
  }

  private void rebuild(int capacity, Predicate<Location> keep) {
    long[] oldIds = mapIds;
    @Nullable Location[] old = locations;
    mapIds = new long[capacity];
    locations = new Location[capacity];
    count = 0;
    for (int i = 0; i < old.length; i++) {
      Location location = old[i];
      if (location != null && keep.test(location)) {
        put(oldIds[i], location);
      }
    }
  }

  private int indexOf(long mapId) {
    int mask = mapIds.length - 1;
    int index = (int) ((mapId * 0x9e3779b97f4a7c15L) >>> 32) & mask;
    while (locations[index] != null && mapIds[index] != mapId) {
      index = (index + 1) & mask;
    }
    return index;
  }
}
