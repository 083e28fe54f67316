package io.rdmashuffle.doctor.zstd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;

/** Against the reference library, which Spark writes its logs with. */
class ZstdStreamTest {
  private static byte[] decode(byte[] stored) throws IOException {
    return new ZstdStream(new ByteArrayInputStream(stored)).readAllBytes();
  }

  /** Stretches of noise, of few values, of one value, of text, and of what came before. */
  private static byte[] mixture(Random random, int length) {
    byte[] bytes = new byte[length];
    int longest = 1 << random.nextInt(2, 19);
    int kinds = random.nextInt(1, 32);
    for (int at = 0; at < length; ) {
      int kind = random.nextInt(5);
      int end = (kinds >> kind & 1) == 0 ? at : Math.min(length, at + 1 + random.nextInt(longest));
      int distance = 1 + random.nextInt(at + 1);
      byte[] text = ("{\"Task ID\":" + random.nextInt(999) + "}").getBytes(UTF_8);
      for (; at < end; at++) {
        bytes[at] =
            (byte)
                switch (kind) {
                  case 0 -> random.nextInt();
                  case 1 -> Integer.numberOfTrailingZeros(random.nextInt());
                  case 2 -> kinds;
                  case 3 -> text[at % text.length];
                  default -> at >= distance ? bytes[at - distance] : 0;
                };
      }
    }
    return bytes;
  }

  @RepeatedTest(150)
  void anyFramesAtAnyLevelComeBack(RepetitionInfo seed) throws IOException {
    Random random = new Random(seed.getCurrentRepetition() * 7919L);
    byte[] plain = mixture(random, random.nextInt(1 << random.nextInt(1, 21)));
    int level = random.nextInt(-3, 17);
    ByteArrayOutputStream stored = new ByteArrayOutputStream();
    if (random.nextBoolean()) {
      stored.write(Zstd.compress(plain, level));
    } else {
      try (ZstdOutputStream out = new ZstdOutputStream(stored, level)) {
        out.setChecksum(random.nextBoolean())
            .setCloseFrameOnFlush(random.nextBoolean())
            .setWindowLog(random.nextInt(10, 22));
        for (int at = 0, part; at < plain.length; at += part) {
          part = 1 + random.nextInt(plain.length - at);
          out.write(plain, at, part);
          out.flush();
        }
      }
    }
    assertThat(Arrays.mismatch(decode(stored.toByteArray()), plain)).isEqualTo(-1);
  }

  @Test
  void aMatchReachesAcrossALongWindow() throws IOException {
    byte[] half = new byte[10 << 20];
    new Random(1).nextBytes(half);
    ByteArrayOutputStream stored = new ByteArrayOutputStream();
    try (ZstdOutputStream out = new ZstdOutputStream(stored).setLong(27).setChecksum(true)) {
      out.write(half);
      out.write(half);
    }
    assertThat(stored.size()).isLessThan(11 << 20);
    assertThat(
            Arrays.mismatch(
                decode(stored.toByteArray()), half.length, 2 * half.length, half, 0, half.length))
        .isEqualTo(-1);
  }

  @Test
  void damageGivesAnIoExceptionOrTheSameBytes() throws IOException {
    Random random = new Random(3);
    int noticed = 0;
    for (int trial = 0; trial < 2000; trial++) {
      byte[] plain = mixture(random, 3000);
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      try (ZstdOutputStream zstd = new ZstdOutputStream(out).setChecksum(true)) {
        zstd.write(plain);
      }
      byte[] stored = out.toByteArray();
      stored[random.nextInt(stored.length)] ^= (byte) (1 << random.nextInt(8));
      try {
        assertThat(decode(stored)).isEqualTo(plain);
      } catch (IOException e) {
        noticed++;
      }
    }
    assertThat(noticed).isGreaterThan(1500);
  }
}
