package io.rdmashuffle.transport.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Feeds bytes to every decoder. Also Jazzer's target, through {@code bin/fuzz}. */
public final class Decoders {
  private static final Handshake HANDSHAKE =
      new Handshake("app", new byte[] {1}, 7, new Handshake.Terms(true, Slot.MIN_BYTES));
  private static final Message.Push PUSH =
      new Message.Push(
          0, 1, new Slot(0, 0, 0, Slot.MIN_BYTES), 3, new long[2], new int[2], new int[2]);

  interface Decoder {
    void decode(ByteBuffer in) throws ProtocolException;
  }

  private Decoders() {}

  /** Throws if a decoder fails in any way but ProtocolException, or takes what it should not. */
  public static void fuzzerTestOneInput(byte[] bytes) {
    assertThat(HANDSHAKE.answer(bytes)).isInstanceOf(Handshake.Refused.class);
    assertThatThrownBy(() -> HANDSHAKE.verify(bytes, bytes)).isInstanceOf(ProtocolException.class);
    Refusal.decode(bytes).ifPresent(refusal -> assertThat(bytes).startsWith(refusal.encode()));
    // No fuzzer would guess a checksum, so each place where one can lie gets the right one.
    IntStream.of(bytes.length - Crc.BYTES, 2 * Long.BYTES)
        .filter(end -> end >= 0 && end + Crc.BYTES <= bytes.length)
        .forEach(
            end -> {
              byte[] summed = bytes.clone();
              Crc.append(ByteBuffer.wrap(summed).position(end), 0);
              decode(summed);
            });
    decode(bytes);
  }

  private static void decode(byte[] bytes) {
    for (Decoder decoder :
        List.<Decoder>of(
            in -> assertThat(encode(Message.decode(in)::encode)).isEqualTo(bytes),
            in ->
                LocateReply.decode(in, PUSH.slot(), bytes.length / Location.BYTES)
                    .locations()
                    .stream()
                    .filter(Location::isExposed)
                    .forEach(
                        at ->
                            assertThat(at.wordOf(at.partitions()))
                                .isBetween(0, Location.MAX_PAGE_WORDS - 1)),
            in ->
                assertThat(LongStream.of(PushReply.decodeLengths(in, PUSH)))
                    .allMatch(length -> length >= PushReply.NOT_SERVED))) {
      try {
        decoder.decode(ByteBuffer.wrap(bytes));
      } catch (ProtocolException expected) {
        // The one allowed way to fail.
      }
    }
  }

  static byte[] encode(Consumer<ByteBuffer> encoder) {
    ByteBuffer out = ByteBuffer.allocate(Slot.MIN_BYTES);
    encoder.accept(out);
    return Arrays.copyOf(out.array(), out.position());
  }
}
