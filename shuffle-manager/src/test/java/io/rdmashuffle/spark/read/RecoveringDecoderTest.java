package io.rdmashuffle.spark.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rdmashuffle.spark.fetch.Routers;
import io.rdmashuffle.spark.fetch.Trust;
import io.rdmashuffle.spark.format.Compression;
import io.rdmashuffle.spark.format.Decoder;
import io.rdmashuffle.spark.format.Encoder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.apache.spark.SparkConf;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.apache.spark.unsafe.Platform;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A block that RDMA has changed. */
@Tag("rows")
class RecoveringDecoderTest {
  private final SplittableRandom random = new SplittableRandom(20261226);
  private final byte[] plain = new byte[2_000_000];
  private Compression compression;

  private byte[] store(String codec) throws IOException {
    compression = Compression.of(new SparkConf(false).set("spark.io.compression.codec", codec));
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (Encoder encoder = compression.encoders().apply(file)) {
      encoder.append(plain, Platform.BYTE_ARRAY_OFFSET, plain.length);
      encoder.endPiece();
    }
    return file.toByteArray();
  }

  private byte[] decode(byte[] received, byte[] stored, Trust trust) throws IOException {
    FetchedBlock block =
        new FetchedBlock.InBuffer(
            null,
            new NioManagedBuffer(ByteBuffer.wrap(received)),
            Routers.block(received, stored, trust));
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    try (Decoder decoder = compression.decoders().get();
        ReadBuffer bytes = new ReadBuffer()) {
      RecoveringDecoder decoding = new RecoveringDecoder(null, block, bytes, decoder);
      for (int length = decoding.nextWindow(); length > 0; length = decoding.nextWindow()) {
        all.write(decoder.window(), 0, length);
      }
    }
    return all.toByteArray();
  }

  @ParameterizedTest
  @ValueSource(strings = {"lz4", "zstd"})
  void itGoesOnFromTheTcpCopyWhereverTheDamageIs(String codec) throws IOException {
    for (int i = 0; i < plain.length; i += 5) {
      plain[i] = (byte) random.nextInt();
    }
    byte[] stored = store(codec);
    for (int flip = 0; flip < 20; flip++) {
      byte[] received = stored.clone();
      received[random.nextInt(received.length)] ^= (byte) (1 << random.nextInt(8));

      assertThat(Arrays.equals(decode(received, stored, new Trust(0)), plain)).isTrue();
    }
  }

  @Test
  void wrongBytesThatWereGivenOutFailTheTaskAndItsNextAttemptUsesTheCopyFromTheStart()
      throws IOException {
    plain[0] = 1;
    byte[] other = store("zstd");
    byte[] received = Arrays.copyOf(other, other.length - 1);
    plain[0] = 2;
    byte[] stored = store("zstd");
    Trust trust = new Trust(0);

    assertThatIOException()
        .isThrownBy(() -> decode(received, stored, trust))
        .withMessageContaining("already used");
    assertThat(Arrays.equals(decode(received, stored, trust), plain)).isTrue();
  }
}
