package io.rdmashuffle.mapreduce;

import io.rdmashuffle.transport.api.Endpoint;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.ShuffleConsumerPlugin;
import org.apache.hadoop.mapreduce.CryptoUtils;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.security.IntermediateEncryptedStream;
import org.apache.hadoop.mapreduce.task.reduce.ExceptionReporter;
import org.apache.hadoop.mapreduce.task.reduce.Fetcher;
import org.apache.hadoop.mapreduce.task.reduce.MapHost;
import org.apache.hadoop.mapreduce.task.reduce.MapOutput;
import org.apache.hadoop.mapreduce.task.reduce.MergeManager;
import org.apache.hadoop.mapreduce.task.reduce.ShuffleClientMetrics;
import org.apache.hadoop.util.Time;
import org.jspecify.annotations.Nullable;

/**
 * Copies from a host over RDMA if it can, and else as Hadoop does. It never reports an RDMA fault
 * to the scheduler, which would penalise the host and could have a map run again.
 */
final class SegmentCopier<K, V> extends Fetcher<K, V> {
  /**
   * Segments are fetched together up to this size. A larger one goes alone, and streams. Those that
   * arrive out of turn wait on the heap.
   */
  private static final long BATCH_BYTES =
      Math.min(16 << 20, Runtime.getRuntime().maxMemory() / 128);

  private static final int MAPS_PER_ROUND = 240;

  /** Both lengths leave out the header of an encrypted spill. */
  private record Segment(TaskAttemptID map, long rawBytes, long storedBytes) {}

  private final JobConf conf;
  private final int cryptoPadding;
  private final CountingScheduler<K, V> counting;
  private final LazyTransport lazyTransport;
  private final Counters.Counter rdmaBytes;

  /** What this round has copied, as the host would count it. */
  private long roundBytes;

  SegmentCopier(
      ShuffleConsumerPlugin.Context<K, V> context,
      CountingScheduler<K, V> scheduler,
      MergeManager<K, V> merger,
      ShuffleClientMetrics metrics,
      ExceptionReporter failures,
      LazyTransport lazyTransport,
      Counters.Counter rdmaBytes)
      throws IOException {
    super(
        context.getJobConf(),
        context.getReduceId(),
        scheduler,
        merger,
        context.getReporter(),
        metrics,
        failures,
        context.getReduceTask().getShuffleSecret());
    this.conf = context.getJobConf();
    this.cryptoPadding = CryptoUtils.cryptoPadding(conf);
    this.counting = scheduler;
    this.lazyTransport = lazyTransport;
    this.rdmaBytes = rdmaBytes;
  }

  @Override
  protected void copyFromHost(MapHost host) throws IOException {
    ReducerTransport transport = lazyTransport.ifReady();
    if (transport == null) {
      counting.countAsEarly(host);
      super.copyFromHost(host);
      return;
    }
    Optional<Endpoint> peer = transport.endpointOf(host.getHostName());
    if (peer.isEmpty()) {
      super.copyFromHost(host);
      return;
    }
    List<TaskAttemptID> maps = takeMaps(host);
    Deque<TaskAttemptID> remaining = new ArrayDeque<>(maps);
    try {
      Deque<Segment> segments =
          maps.isEmpty() ? new ArrayDeque<>() : measure(transport, peer.get(), maps);
      if (segments.stream().mapToLong(Segment::storedBytes).sum() > BATCH_BYTES) {
        transport.announce(peer.get(), maps);
      }
      boolean hasRoom = true;
      while (hasRoom && !segments.isEmpty()) {
        hasRoom = copyBatch(transport, host, peer.get(), takeBatch(segments), remaining);
      }
    } catch (IOException | RuntimeException | InternalError e) {
      // A codec may throw any of these on bad bytes. If the fault is not RDMA's, HTTP meets it too.
      transport.moveToHttp(host.getHostName(), e);
    } finally {
      remaining.forEach(map -> scheduler.putBackKnownMapOutput(host, map));
      if (roundBytes > 0) {
        transport.reportRound(host.getHostName(), roundBytes);
        roundBytes = 0;
      }
    }
  }

  /**
   * The scheduler hands out 20 at a time, for a URL's sake, and each round costs us round trips.
   */
  private List<TaskAttemptID> takeMaps(MapHost host) {
    List<TaskAttemptID> maps = new ArrayList<>();
    do {
      maps.addAll(scheduler.getMapsForHost(host));
    } while (maps.size() < MAPS_PER_ROUND && host.getNumKnownMapOutputs() > 0);
    return maps;
  }

  private Deque<Segment> measure(
      ReducerTransport transport, Endpoint peer, List<TaskAttemptID> maps) throws IOException {
    Deque<Segment> segments = new ArrayDeque<>();
    // An index row has no checksum of its own, so each is fetched twice.
    List<TaskAttemptID> twice = maps.stream().flatMap(map -> Stream.of(map, map)).toList();
    try (SegmentStreams rows = transport.fetch(peer, JobOutputs.INDEX_ROWS, twice)) {
      for (TaskAttemptID map : maps) {
        Segment segment = parse(map, rows.get(2 * segments.size()));
        if (!segment.equals(parse(map, rows.get(2 * segments.size() + 1)))) {
          throw new IOException("two copies of the index of " + map + " differ: check both cards");
        }
        if (segment.rawBytes < 0 || segment.storedBytes < 0) {
          throw new IOException("the index of " + map + " is corrupt");
        }
        segments.add(segment);
      }
    }
    return segments;
  }

  private Segment parse(TaskAttemptID map, InputStream indexRow) throws IOException {
    DataInputStream row = new DataInputStream(indexRow);
    row.skipNBytes(Long.BYTES);
    return new Segment(map, row.readLong() - cryptoPadding, row.readLong() - cryptoPadding);
  }

  private static List<Segment> takeBatch(Deque<Segment> segments) {
    List<Segment> batch = new ArrayList<>();
    long bytes = 0;
    do {
      bytes += segments.element().storedBytes;
      batch.add(segments.remove());
    } while (!segments.isEmpty() && bytes + segments.element().storedBytes <= BATCH_BYTES);
    return batch;
  }

  /**
   * Says whether the merge had room for all. Room for the first is reserved before the request, so
   * that no large segment is fetched in vain; for the others just before use, while it is in the
   * CPU's cache.
   */
  private boolean copyBatch(
      ReducerTransport transport,
      MapHost host,
      Endpoint peer,
      List<Segment> batch,
      Deque<TaskAttemptID> remaining)
      throws IOException {
    MapOutput<K, V> output = reserve(batch.get(0));
    if (output == null) {
      return false;
    }
    try (SegmentStreams streams =
        transport.fetch(peer, JobOutputs.SEGMENTS, batch.stream().map(Segment::map).toList())) {
      for (int i = 0; i < batch.size(); i++) {
        long start = Time.monotonicNow();
        Segment segment = batch.get(i);
        output = i == 0 ? output : reserve(segment);
        if (output == null) {
          return false;
        }
        fill(output, host, segment, streams.get(i));
        scheduler.copySucceeded(
            segment.map, host, segment.storedBytes, start, Time.monotonicNow(), output);
        output = null;
        remaining.remove();
        rdmaBytes.increment(segment.storedBytes);
        roundBytes += segment.storedBytes + cryptoPadding;
        metrics.successFetch();
      }
      return true;
    } finally {
      if (output != null) {
        output.abort();
      }
    }
  }

  /** Null if the merge must first make room. */
  private @Nullable MapOutput<K, V> reserve(Segment segment) throws IOException {
    try {
      return merger.reserve(segment.map, segment.rawBytes, id);
    } catch (IOException e) {
      throw new IOException("this reducer's own disks can't take " + segment.map + ": " + e, e);
    }
  }

  private void fill(MapOutput<K, V> output, MapHost host, Segment segment, InputStream stored)
      throws IOException {
    InputStream plain =
        IntermediateEncryptedStream.wrapIfNecessary(
            conf, stored, segment.storedBytes + cryptoPadding, null);
    output.shuffle(host, plain, segment.storedBytes, segment.rawBytes, metrics, reporter);
  }
}
