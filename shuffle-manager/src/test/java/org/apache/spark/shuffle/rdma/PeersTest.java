package org.apache.spark.shuffle.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Status;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PeersTest {
  private final List<String> failedStarts = new ArrayList<>();
  private final Directory directory =
      new Directory((executorId, why) -> failedStarts.add(executorId + ": " + why));
  private final List<Integer> answerSizes = new ArrayList<>();
  private final Peers others = new Peers(directory::answer, Runnable::run);
  private final Peers reader =
      new Peers(
          request -> {
            byte[] answer = directory.answer(request);
            answerSizes.add(answer.length);
            return answer;
          },
          Runnable::run);

  private Endpoint publish(String executorId, int port) {
    Endpoint endpoint = new Endpoint(InetAddress.getLoopbackAddress(), port, port * 3L);
    others.publish(executorId, new Status.Up(endpoint, "rxe0", 0, 0, ""));
    return endpoint;
  }

  @Test
  void oneQuestionServesEveryLookUpAndALateJoinerCostsOnlyItsOwnEntry() {
    List<Endpoint> endpoints =
        IntStream.range(0, 100).mapToObj(id -> publish("" + id, id)).toList();
    assertThat(IntStream.range(0, 100).mapToObj(id -> reader.endpointOf("" + id).orElseThrow()))
        .isEqualTo(endpoints);
    Endpoint late = publish("100", 100);
    assertThat(reader.endpointOf("100")).contains(late);
    assertThat(answerSizes).hasSize(2).last().matches(size -> size < 40);
  }

  @Test
  void anExecutorThatHasGoneIsAskedAboutOnce() {
    publish("1", 1);
    directory.remove("1");
    assertThat(List.of(reader.endpointOf("1"), reader.endpointOf("1"))).allMatch(Optional::isEmpty);
    assertThat(answerSizes).hasSize(1);
  }

  @Test
  void doubtFindsANewEndpointWithoutPesteringTheDriver() {
    Endpoint first = publish("1", 1);
    assertThat(reader.endpointOf("1")).contains(first);
    Endpoint second = publish("1", 2);
    Fabric.eventually(
        () -> {
          IntStream.range(0, 1000).forEach(failure -> reader.doubt());
          assertThat(reader.endpointOf("1")).contains(second);
        });
    assertThat(answerSizes).hasSizeLessThan(10);
  }

  @Test
  void onlyAnExecutorThatNeverHadRdmaCountsAsAFailedStart() {
    publish("1", 1);
    others.publish("1", new Status.Down(FallbackReason.NO_DEVICE, "unplugged"));
    others.publish("2", new Status.Down(FallbackReason.NO_DEVICE, "no card"));
    assertThat(failedStarts).containsExactly("2: no card");
  }
}
