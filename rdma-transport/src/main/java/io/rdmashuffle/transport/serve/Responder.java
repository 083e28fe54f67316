package io.rdmashuffle.transport.serve;

import io.rdmashuffle.transport.memory.ExposedShuffle;
import io.rdmashuffle.transport.memory.ExposedShuffles;
import io.rdmashuffle.transport.protocol.LocateReply;
import io.rdmashuffle.transport.protocol.Message;
import io.rdmashuffle.transport.protocol.PushReply;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.stream.LongStream;

/** Writes the reply to a request. It reads and registers files, so it runs on an I/O thread. */
final class Responder {
  private final ExposedShuffles shuffles;
  private final OpenOutputs outputs;
  private final long patienceNanos;
  private final ThreadLocal<ByteBuffer> indexScratch =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(2 * Long.BYTES));

  Responder(ExposedShuffles shuffles, OpenOutputs outputs, Duration readTimeout) {
    this.shuffles = shuffles;
    this.outputs = outputs;
    this.patienceNanos = readTimeout.toNanos() / 4;
  }

  void respond(Message.Request request, ByteBuffer out) {
    ExposedShuffle shuffle = shuffles.use(request.shuffleId());
    if (request instanceof Message.Locate locate) {
      locate(shuffle, locate.mapIds()).encode(out);
    } else if (request instanceof Message.Push push) {
      push(push, out);
    }
  }

  /** Registering reads cold files from disk. Past our patience the rest are pushed for now. */
  private LocateReply locate(ExposedShuffle shuffle, long[] mapIds) {
    long start = System.nanoTime();
    return new LocateReply(
        shuffle.epoch(),
        LongStream.of(mapIds)
            .mapToObj(
                mapId ->
                    System.nanoTime() - start < patienceNanos
                        ? shuffle.expose(mapId)
                        : shuffle.knownLocation(mapId))
            .toList());
  }

  private void push(Message.Push request, ByteBuffer out) {
    outputs.markUsed(request.shuffleId());
    int count = request.mapIds().length;
    int end = count * Long.BYTES + PushReply.dataCapacity(out.capacity());
    ByteBuffer lengths = out.slice(0, count * Long.BYTES);
    out.position(lengths.capacity());
    for (int block = 0; block < count; block++) {
      int position = out.position();
      try {
        PushReply.encodeLength(lengths, append(request, block, out, end));
      } catch (IOException e) {
        // The reader asks over TCP next, where the engine reports what is wrong.
        PushReply.encodeLength(lengths, PushReply.NOT_SERVED);
        out.position(position);
      }
    }
  }

  /** Appends what fits of the block, and returns its whole length. */
  private long append(Message.Push request, int block, ByteBuffer out, int end) throws IOException {
    OpenOutput output = outputs.acquire(request.shuffleId(), request.mapIds()[block]);
    try {
      OpenOutput.Range range =
          output.rangeOf(request.starts()[block], request.ends()[block], indexScratch.get());
      long skipBytes = block == 0 ? request.skipBytes() : 0;
      if (skipBytes > range.length()) {
        throw new IOException("the block ends before the resume offset");
      }
      out.limit(out.position() + (int) Math.min(range.length() - skipBytes, end - out.position()));
      output.read(out, range.start() + skipBytes);
      return range.length();
    } finally {
      output.release();
    }
  }
}
