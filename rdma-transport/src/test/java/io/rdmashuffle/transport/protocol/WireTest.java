package io.rdmashuffle.transport.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.Size;

@PropertyDefaults(tries = 500)
class WireTest {
  private static final String SEED = "20261225";
  private static final Handshake.Terms TERMS = new Handshake.Terms(true, 1 << 20);
  private static final Slot SLOT = new Slot(0x10002, 0x7f0000001000L, 0xabc, 1 << 16);

  private static Handshake peer(long incarnation) {
    return new Handshake("app-1", "secret".getBytes(UTF_8), incarnation, TERMS);
  }

  private static List<byte[]> samples() {
    byte[] request = peer(1).request(2);
    return List.of(
        request,
        ((Handshake.Accepted) peer(2).answer(request)).reply(),
        Refusal.VERSION.encode(),
        Decoders.encode(new Message.Locate(3, 4, SLOT, new long[] {5, 6})::encode),
        Decoders.encode(
            new Message.Push(3, 4, SLOT, 7, new long[] {5}, new int[] {8}, new int[] {9})::encode),
        Decoders.encode(new Message.Written(0x10002, 10)::encode),
        Decoders.encode(
            out ->
                new LocateReply(11, List.of(new Location(1L << 60, 1, 2, 1L << 61, 3, 4, 16, 5, 6)))
                    .encode(out, SLOT)),
        Decoders.encode(
            out -> {
              PushReply.encodeHeader(out, SLOT, new long[] {4, PushReply.NOT_SERVED});
              out.put((byte) 42);
            }));
  }

  /** A daemon may be of another release, so other bytes need another version. */
  @Example
  void versionTwoIsAsItWasReleased() throws IOException {
    try (InputStream golden = WireTest.class.getResourceAsStream("version-2.hex")) {
      assertThat(samples().stream().map(HexFormat.of()::formatHex))
          .containsExactlyElementsOf(new String(golden.readAllBytes(), UTF_8).lines().toList());
    }
  }

  @Example
  void theLongestMessagesFitTheirBuffers() throws ProtocolException {
    int blocks = Message.Push.MAX_BLOCKS;
    for (Message longest :
        List.of(
            new Message.Locate(0, 0, SLOT, new long[Message.Locate.MAX_MAPS]),
            new Message.Push(0, 0, SLOT, 0, new long[blocks], new int[blocks], new int[blocks]))) {
      byte[] bytes = Decoders.encode(longest::encode);
      assertThat(bytes).hasSizeLessThanOrEqualTo(Message.MAX_BYTES);
      assertThat(Message.decode(ByteBuffer.wrap(bytes)))
          .usingRecursiveComparison()
          .isEqualTo(longest);
    }
    assertThat(LocateReply.sizeBytes(Message.Locate.MAX_MAPS))
        .isLessThanOrEqualTo(Slot.MIN_BYTES - Message.Written.BYTES);
  }

  @Property(seed = SEED)
  void noBytesUpsetADecoder(@ForAll @Size(max = 200) byte[] bytes) {
    Decoders.fuzzerTestOneInput(bytes);
  }

  @Property(seed = SEED, tries = 3000)
  void noDamagedMessageUpsetsADecoder(
      @ForAll("sample") byte[] sample,
      @ForAll @IntRange(max = 99) int position,
      @ForAll byte value,
      @ForAll @IntRange(min = -2, max = 2) int growth) {
    byte[] damaged = Arrays.copyOf(sample, sample.length + growth);
    damaged[position % damaged.length] = value;
    Decoders.fuzzerTestOneInput(damaged);
  }

  @Property(seed = SEED)
  void noBitOfTheHandshakeCanBeChanged(@ForAll @IntRange(max = 56 * 8 - 1) int bit) {
    byte[] request = peer(1).request(2);
    byte[] reply = ((Handshake.Accepted) peer(2).answer(request)).reply();
    assertThat(peer(2).answer(flip(request, bit))).isInstanceOf(Handshake.Refused.class);
    assertThatThrownBy(() -> peer(1).verify(request, flip(reply, bit)))
        .isInstanceOf(ProtocolException.class);
  }

  @Example
  void norCanABitOfAMessageOrOfAReplysHeader() {
    List<byte[]> samples = samples();
    Message.Push push = new Message.Push(3, 4, SLOT, 3, new long[2], new int[2], new int[2]);
    List<Decoders.Decoder> decoders =
        List.of(
            Message::decode,
            Message::decode,
            Message::decode,
            in -> LocateReply.decode(in, SLOT, 1),
            in -> PushReply.decodeLengths(in, push));
    for (int kind = 0; kind < decoders.size(); kind++) {
      byte[] whole = samples.get(3 + kind);
      Decoders.Decoder decoder = decoders.get(kind);
      assertThatCode(() -> decoder.decode(ByteBuffer.wrap(whole))).doesNotThrowAnyException();
      // The last byte of the last sample is a block's.
      for (int bit = 0; bit < 8 * (whole.length - kind / 4); bit++) {
        ByteBuffer damaged = ByteBuffer.wrap(flip(whole, bit));
        assertThatThrownBy(() -> decoder.decode(damaged)).isInstanceOf(Crc.Mismatch.class);
      }
    }
  }

  @Property(seed = SEED)
  void norABitOfAnOffset(
      @ForAll long address,
      @ForAll @IntRange(max = 1 << 20) int row,
      @ForAll @LongRange(max = 1L << 44) long offset) {
    Location at = new Location(address, 0, 1L << 44, 0, 0, 0, 1, 0, row + 1);
    long word = at.seal(row, offset);
    assertThat(at.unseal(row, word)).isEqualTo(offset);
    assertThat(IntStream.range(0, 64).mapToLong(bit -> at.unseal(row, word ^ (1L << bit))))
        .containsOnly(-1L);
    assertThat(at.unseal(row + 1, word)).isEqualTo(-1);
  }

  @Example
  void requestsMayComeInAnyOrderButOnlyOnce() {
    Handshake client = peer(1);
    Handshake server = peer(2);
    List<byte[]> requests =
        new ArrayList<>(Stream.generate(() -> client.request(2)).limit(200).toList());
    Collections.reverse(requests.subList(100, 132));
    assertThat(requests).map(server::answer).hasOnlyElementsOfType(Handshake.Accepted.class);
    assertThat(requests).map(server::answer).containsOnly(new Handshake.Refused(Refusal.REPLAY));
  }

  @Example
  void aProofIsGoodForOneIncarnationOfOneServer() {
    assertThat(peer(3).answer(peer(1).request(2))).isEqualTo(new Handshake.Refused(Refusal.SECRET));
  }

  @Example
  void immediateDataIsUsedOnlyIfBothHaveIt() throws ProtocolException {
    Handshake iwarp =
        new Handshake(
            "app-1", "secret".getBytes(UTF_8), 1, new Handshake.Terms(false, Slot.MIN_BYTES));
    byte[] request = iwarp.request(2);
    assertThat(iwarp.verify(request, ((Handshake.Accepted) peer(2).answer(request)).reply()))
        .isEqualTo(new Handshake.Terms(false, 1 << 20));
  }

  @Provide
  Arbitrary<byte[]> sample() {
    return Arbitraries.of(samples());
  }

  private static byte[] flip(byte[] bytes, int bit) {
    byte[] changed = bytes.clone();
    changed[bit / 8 % bytes.length] ^= (byte) (1 << (bit % 8));
    return changed;
  }
}
