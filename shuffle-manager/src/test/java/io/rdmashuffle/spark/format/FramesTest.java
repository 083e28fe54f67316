package io.rdmashuffle.spark.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.spark.SparkConf;
import org.apache.spark.unsafe.Platform;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("rows")
class FramesTest {
  private final SplittableRandom random = new SplittableRandom(20261226);
  private final List<ByteBuffer> rows = new ArrayList<>();
  private Decoder decoder;

  private byte[] store(String codec, int rowCount) throws IOException {
    Compression compression =
        Compression.of(new SparkConf(false).set("spark.io.compression.codec", codec));
    decoder = compression.decoders().get();
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (Encoder encoder = compression.encoders().apply(file)) {
      for (int i = 0; i < rowCount; i++) {
        int size = 8 * random.nextInt(1, 9);
        ByteBuffer row = ByteBuffer.allocate(4 + size).putInt(size).putInt(random.nextInt());
        encoder.append(row.array(), Platform.BYTE_ARRAY_OFFSET, row.capacity());
        rows.add(row.slice(4, size));
      }
      encoder.endPiece();
    }
    return file.toByteArray();
  }

  private List<ByteBuffer> read(byte[] stored) throws IOException {
    return Decoders.rows(
        decoder, stored, random.nextInt(1, stored.length + 1), random.nextBoolean());
  }

  @ParameterizedTest
  @ValueSource(strings = {"lz4", "zstd"})
  void aBlockMayLieInAnyBuffers(String codec) throws IOException {
    byte[] stored = store(codec, 50_000);
    for (int partBytes : new int[] {7, 4096, stored.length}) {
      for (boolean isDirect : List.of(false, true)) {
        assertThat(Decoders.rows(decoder, stored, partBytes, isDirect).equals(rows)).isTrue();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lz4", "zstd"})
  void noFlippedBitAndNoCutChangesARow(String codec) throws IOException {
    byte[] stored = store(codec, 40);
    int noticed = 0;
    for (int at = 0; at < stored.length; at++) {
      byte[] flipped = stored.clone();
      flipped[at] ^= (byte) (1 << random.nextInt(8));
      for (byte[] damaged : List.of(flipped, Arrays.copyOf(stored, at + 1))) {
        Decoders.fuzzerTestOneInput(damaged);
        try {
          assertThat(read(damaged)).isEqualTo(rows);
        } catch (IOException expected) {
          noticed++;
        }
      }
    }
    assertThat(noticed).isGreaterThan(stored.length);
  }

  @Test
  void aHeaderOrRowThatClaimsMoreThanItsBlockHasAllocatesNothing() throws IOException {
    byte[] stored = store("lz4", 40);
    ByteBuffer.wrap(stored).order(ByteOrder.LITTLE_ENDIAN).put(8, (byte) 0x2f).putInt(13, 1 << 25);
    assertThatIOException().isThrownBy(() -> read(stored)).withMessageContaining("impossible");
    assertThat(decoder.window()).isEmpty();

    decoder = new PlainDecoder();
    byte[] hugeRow = ByteBuffer.allocate(1000).putInt(Integer.MAX_VALUE).array();
    assertThatIOException().isThrownBy(() -> read(hugeRow)).withMessageContaining("inside a row");
  }
}
