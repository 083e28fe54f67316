package io.rdmashuffle.transport.serve;

import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.files.FileRange;
import io.rdmashuffle.transport.files.OpenOutputs;
import io.rdmashuffle.transport.memory.ExposedShuffle;
import io.rdmashuffle.transport.memory.ExposedShuffles;
import io.rdmashuffle.transport.protocol.LocateReply;
import io.rdmashuffle.transport.protocol.Message;
import io.rdmashuffle.transport.protocol.PushReply;
import io.rdmashuffle.transport.verbs.HeldFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.LongStream;

/** Writes the reply to a request. It reads and registers files, so it runs on an I/O thread. */
final class Responder {
  private final ExposedShuffles shuffles;
  private final OpenOutputs outputs;
  private final MapOutputStore store;
  private final long patienceNanos;
  private final Incidents incidents;

  Responder(
      ExposedShuffles shuffles,
      OpenOutputs outputs,
      MapOutputStore store,
      Duration readTimeout,
      Incidents incidents) {
    this.incidents = incidents;
    this.shuffles = shuffles;
    this.outputs = outputs;
    this.store = store;
    this.patienceNanos = readTimeout.toNanos() / 4;
  }

  void respond(Message.Request request, ByteBuffer out) {
    ExposedShuffle shuffle = shuffles.use(request.shuffleId());
    if (request instanceof Message.Locate locate) {
      locate(shuffle, locate.mapIds(), patienceNanos).encode(out, request.slot());
      shuffles.onLocated(shuffle);
    } else if (request instanceof Message.Push push) {
      push(push, out);
    }
  }

  /** Tells where pinned outputs are, and serves no others. Never blocks. */
  void respondWithoutDisk(Message.Request request, ByteBuffer out) {
    if (request instanceof Message.Locate locate) {
      locate(shuffles.use(request.shuffleId()), locate.mapIds(), 0).encode(out, request.slot());
    } else if (request instanceof Message.Push push) {
      long[] lengths = new long[push.mapIds().length];
      Arrays.fill(lengths, PushReply.NOT_SERVED);
      PushReply.encodeHeader(out, push.slot(), lengths);
    }
  }

  /** Registering reads cold files from disk. Past our patience the rest are pushed for now. */
  private static LocateReply locate(ExposedShuffle shuffle, long[] mapIds, long patienceNanos) {
    long end = System.nanoTime() + patienceNanos;
    return new LocateReply(
        shuffle.epoch(),
        LongStream.of(mapIds)
            .mapToObj(
                mapId ->
                    end - System.nanoTime() > 0
                        ? shuffle.expose(mapId, end - System.nanoTime())
                        : shuffle.knownLocation(mapId))
            .toList());
  }

  private void push(Message.Push request, ByteBuffer out) {
    int count = request.mapIds().length;
    ByteBuffer header = out.slice(0, PushReply.headerBytes(count));
    int end = header.capacity() + PushReply.dataCapacity(out.capacity());
    long[] lengths = new long[count];
    out.position(header.capacity());
    for (int block = 0; block < count; block++) {
      int position = out.position();
      try {
        lengths[block] = append(request, block, out, end);
      } catch (IOException e) {
        // The reader asks over TCP next, where the engine reports a missing file.
        if (!HeldFile.isMissing(e)) {
          incidents.report("Can't read a map output for a push, so its reader uses TCP", e);
        }
        lengths[block] = PushReply.NOT_SERVED;
        out.position(position);
      }
    }
    PushReply.encodeHeader(header, request.slot(), lengths);
  }

  /** Appends what fits of the block, and returns its whole length. */
  private long append(Message.Push request, int block, ByteBuffer out, int end) throws IOException {
    try (FileRange range =
        outputs.open(
            store,
            request.shuffleId(),
            request.mapIds()[block],
            request.starts()[block],
            request.ends()[block])) {
      long skipBytes = block == 0 ? request.skipBytes() : 0;
      if (skipBytes > range.length()) {
        throw new IOException("the block ends before the resume offset");
      }
      out.limit(out.position() + (int) Math.min(range.length() - skipBytes, end - out.position()));
      range.read(out, skipBytes);
      return range.length();
    }
  }
}
