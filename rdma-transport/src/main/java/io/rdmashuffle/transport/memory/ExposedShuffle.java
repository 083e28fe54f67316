package io.rdmashuffle.transport.memory;

import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.memory.Exposer.Exposed;
import io.rdmashuffle.transport.protocol.Location;
import io.rdmashuffle.transport.verbs.VerbsException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The exposed outputs of one shuffle, from first use until removal or eviction. For any thread. */
public final class ExposedShuffle {
  private final int id;
  private final long epoch;
  private final ExposedShuffles owner;
  private final OffsetTable table;
  private final List<Exposed> files = new ArrayList<>();
  private final Map<Long, CompletableFuture<Location>> locations = new ConcurrentHashMap<>();
  private volatile long lastUsed = System.nanoTime();
  private volatile boolean released;

  ExposedShuffle(int id, long epoch, ExposedShuffles owner) {
    this.id = id;
    this.epoch = epoch;
    this.owner = owner;
    this.table = new OffsetTable(owner.exposer);
  }

  public long epoch() {
    return epoch;
  }

  /** Never blocks, and never registers. */
  public Location knownLocation(long mapId) {
    CompletableFuture<Location> known = locations.get(mapId);
    return known == null ? Location.UNEXPOSED : known.getNow(Location.UNEXPOSED);
  }

  /** Registers the output if it fits, or waits for the registration that is under way. */
  public Location expose(long mapId) {
    CompletableFuture<Location> ours = new CompletableFuture<>();
    CompletableFuture<Location> earlier = locations.putIfAbsent(mapId, ours);
    if (earlier != null) {
      return earlier.join();
    }
    Location location = Location.UNEXPOSED;
    try {
      location = released ? location : register(owner.store.find(id, mapId));
    } catch (IOException e) {
      // A push may still work; if not, TCP reports what is wrong with the files.
    } finally {
      if (!location.isExposed()) {
        locations.remove(mapId);
      }
      ours.complete(location);
    }
    return location;
  }

  private Location register(MapOutputStore.OutputFiles output) throws IOException {
    long sizeBytes = Files.size(output.data());
    if (sizeBytes == 0 || !owner.exposer.couldFit(sizeBytes)) {
      return Location.UNEXPOSED;
    }
    Exposed file = owner.makingRoom(() -> owner.exposer.exposeFile(output.data(), sizeBytes));
    if (file == null) {
      return Location.UNEXPOSED;
    }
    Location location = null;
    try {
      ByteBuffer index = ByteBuffer.wrap(Files.readAllBytes(output.index()));
      long[] offsets = new long[index.remaining() / Long.BYTES];
      index.asLongBuffer().get(offsets);
      if (offsets.length > 1 && offsets[offsets.length - 1] == sizeBytes) {
        location = owner.makingRoom(() -> adopt(file, offsets));
      }
    } finally {
      if (location == null) {
        file.close();
      }
    }
    return location == null ? Location.UNEXPOSED : location;
  }

  /** Refuses a registration that finished after the release. */
  private synchronized @Nullable Location adopt(Exposed file, long[] offsets)
      throws VerbsException {
    Location location = released ? null : table.add(file, offsets);
    if (location != null) {
      files.add(file);
    }
    return location;
  }

  void touch() {
    lastUsed = System.nanoTime();
  }

  long idleNanos() {
    return System.nanoTime() - lastUsed;
  }

  boolean isEmpty() {
    return locations.isEmpty();
  }

  synchronized void release() {
    released = true;
    locations.clear();
    files.forEach(Exposed::close);
    files.clear();
    table.close();
  }
}
