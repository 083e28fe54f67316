package io.rdmashuffle.transport.memory;

import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.IndexFormat;
import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.files.Index;
import io.rdmashuffle.transport.memory.Exposer.Exposed;
import io.rdmashuffle.transport.protocol.Location;
import io.rdmashuffle.transport.verbs.HeldFile;
import io.rdmashuffle.transport.verbs.Mapping;
import io.rdmashuffle.transport.verbs.VerbsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The exposed outputs of one shuffle, from first use until removal or eviction. For any thread. */
public final class ExposedShuffle {
  /** Something that gives null when the budget has no room for it. */
  private interface Attempt<T> {
    @Nullable T run() throws VerbsException;
  }

  private final int id;
  private final long epoch;
  private final Exposer exposer;
  private final MapOutputStore store;
  private final BooleanSupplier evictOne;
  private final Incidents incidents;
  private final OffsetTable table;
  private final List<Exposed> files = new ArrayList<>();
  private final Map<Long, CompletableFuture<Location>> locations = new ConcurrentHashMap<>();
  private volatile long lastUsed = System.nanoTime();
  private volatile boolean finished;
  private volatile boolean released;

  /** What each output that found no room would have taken. */
  private final Map<Long, Long> refused = new ConcurrentHashMap<>();

  private volatile long wantedBytes;

  /** {@code evictOne} releases a shuffle that must give way, and says whether there was one. */
  ExposedShuffle(
      int id,
      long epoch,
      Exposer exposer,
      MapOutputStore store,
      BooleanSupplier evictOne,
      Incidents incidents) {
    this.id = id;
    this.epoch = epoch;
    this.exposer = exposer;
    this.store = store;
    this.evictOne = evictOne;
    this.incidents = incidents;
    this.table = new OffsetTable(exposer);
  }

  public long epoch() {
    return epoch;
  }

  /** Never blocks, and never registers. */
  public Location knownLocation(long mapId) {
    CompletableFuture<Location> known = locations.get(mapId);
    return known == null ? Location.UNEXPOSED : known.getNow(Location.UNEXPOSED);
  }

  /** Registers the output if it fits, or waits that long for the registration that is under way. */
  public Location expose(long mapId, long patienceNanos) {
    CompletableFuture<Location> ours = new CompletableFuture<>();
    CompletableFuture<Location> earlier = locations.putIfAbsent(mapId, ours);
    if (earlier != null) {
      return await(earlier, patienceNanos);
    }
    Location location = Location.UNEXPOSED;
    try {
      location = released ? location : register(mapId);
    } catch (IOException e) {
      if (!released && !HeldFile.isMissing(e)) {
        incidents.report("Can't register a map output, so it is pushed", e);
      }
    } finally {
      if (!location.isExposed()) {
        locations.remove(mapId);
      }
      ours.complete(location);
    }
    return location;
  }

  /** A disk that holds up one thread must not hold up every thread that wants the same file. */
  private static Location await(CompletableFuture<Location> registration, long patienceNanos) {
    try {
      return registration.get(patienceNanos, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Location.UNEXPOSED;
    } catch (ExecutionException | TimeoutException e) {
      return Location.UNEXPOSED;
    }
  }

  private Location register(long mapId) throws IOException {
    MapOutputStore.OutputFiles output = store.find(id, mapId);
    try (HeldFile data = HeldFile.of(output.data(), output.owner());
        HeldFile index = HeldFile.of(output.index(), output.owner())) {
      long sizeBytes = Files.size(data.path());
      if (sizeBytes == 0) {
        return Location.UNEXPOSED;
      }
      Location location = register(data.path(), sizeBytes, index.path(), output.format());
      if (location.isExposed()) {
        refused.remove(mapId);
      } else if (!refused.containsKey(mapId)) {
        // A page of the offset table may be half empty.
        refused.put(mapId, Mapping.inWholePages(sizeBytes) + 2 * Files.size(index.path()));
      }
      return location;
    }
  }

  private Location register(Path data, long sizeBytes, Path index, IndexFormat format)
      throws IOException {
    if (!exposer.couldFit(sizeBytes)) {
      return Location.UNEXPOSED;
    }
    Exposed file = makingRoom(() -> exposer.exposeFile(data, sizeBytes));
    if (file == null) {
      return Location.UNEXPOSED;
    }
    Location location = null;
    try {
      long[] offsets = Index.offsetsIn(index, format, sizeBytes);
      if (offsets[offsets.length - 1] == sizeBytes) {
        location = makingRoom(() -> adopt(file, offsets));
      }
    } finally {
      if (location == null) {
        file.close();
      }
    }
    return location == null ? Location.UNEXPOSED : location;
  }

  private <T> @Nullable T makingRoom(Attempt<T> attempt) throws VerbsException {
    T result = attempt.run();
    for (boolean evicted = true; result == null && evicted; result = attempt.run()) {
      evicted = evictOne.getAsBoolean();
    }
    return result;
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
    finished = false;
  }

  /**
   * Says whether any output has found no room. That counts only from now on, since a reader has
   * asked.
   */
  boolean countRefusals() {
    wantedBytes = refused.values().stream().mapToLong(Long::longValue).sum();
    return wantedBytes > 0;
  }

  /** The budget that it lacked when a reader last asked, unless its readers have finished. */
  long refusedBytes() {
    return finished ? 0 : wantedBytes;
  }

  void finish() {
    finished = true;
  }

  boolean isFinished() {
    return finished;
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
