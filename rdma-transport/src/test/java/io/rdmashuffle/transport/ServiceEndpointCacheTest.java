package io.rdmashuffle.transport;

import static io.rdmashuffle.testing.Fabric.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.Status;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.HexFormat;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;

class ServiceEndpointCacheTest {
  /** Services outlive the releases of their readers, so this never changes. */
  private static final String FORMAT_1 = "01" + "047f000001" + "00001234" + "0000000000000009";

  private static final Endpoint ENDPOINT =
      new Endpoint(InetAddress.getLoopbackAddress(), 0x1234, 9);

  private final Queue<String> answers = new ArrayDeque<>();
  private final ServiceEndpointCache<String> cache =
      new ServiceEndpointCache<>(
          host -> {
            String answer = answers.remove();
            if (answer.equals("refused")) {
              throw new IOException();
            }
            return HexFormat.of().parseHex(answer);
          });

  @Test
  void formatOneIsWrittenAsEverAndLaterFormatsMayAddToIt() {
    assertThat(ServiceEndpointCache.answer(new Status.Up(ENDPOINT, "", "", 0, 0, "")))
        .asHexString()
        .isEqualToIgnoringCase(FORMAT_1);
    answers.add("02" + FORMAT_1.substring(2) + "ffff");
    assertThat(cache.endpointOf("host")).contains(ENDPOINT);
  }

  @Test
  void anAnswerThatIsCutShortNamesNoEndpoint() {
    answers.add("01047f");

    assertThat(cache.endpointOf("host")).isEmpty();
  }

  @Test
  void aHostIsAskedOnceUntilItIsDoubted() {
    answers.addAll(List.of(FORMAT_1, "refused", FORMAT_1));
    assertThat(cache.endpointOf("host")).contains(ENDPOINT);
    assertThat(cache.endpointOf("host")).contains(ENDPOINT);
    cache.doubt("host");
    eventually(() -> assertThat(cache.endpointOf("host")).isEmpty());
    eventually(() -> assertThat(cache.endpointOf("host")).contains(ENDPOINT));
    assertThat(answers).isEmpty();
  }
}
