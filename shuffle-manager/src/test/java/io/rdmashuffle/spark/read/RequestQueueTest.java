package io.rdmashuffle.spark.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.spark.read.RequestQueue.Request;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.storage.BlockManagerId;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;
import scala.Option;

class RequestQueueTest {
  private record InFlight(Request request, Address block) {}

  @RepeatedTest(20)
  void everyBlockIsTakenOnceAndSparksLimitsHold(RepetitionInfo seed) {
    SplittableRandom random = new SplittableRandom(seed.getCurrentRepetition());
    ReadSettings limits =
        new ReadSettings(
            random.nextInt(50, 2000),
            random.nextInt(1, 9),
            random.nextInt(1, 30),
            0,
            0,
            true,
            true,
            "");
    List<List<Address>> byServer = new ArrayList<>();
    for (int i = 0; i < 5; i++) {
      BlockManagerId server = BlockManagerId.apply("" + i, "host", 1, Option.empty());
      List<Address> blocks = new ArrayList<>();
      for (int map = random.nextInt(40); map >= 0; map--) {
        blocks.add(new Address(server, 0, map, map, new int[] {0}, false, random.nextInt(1, 100)));
      }
      byServer.add(blocks);
    }
    RequestQueue queue = new RequestQueue(limits, new ReadRange(0, 40, 0, 1), byServer);
    List<InFlight> inFlight = new ArrayList<>();
    List<Address> taken = new ArrayList<>();

    for (int step = 0; step < 10_000; step++) {
      for (Request request = queue.poll(); request != null; request = queue.poll()) {
        for (Address block : request.blocks) {
          inFlight.add(new InFlight(request, block));
        }
        checkLimits(limits, inFlight);
      }
      if (queue.isIdle()) {
        break;
      }
      InFlight next = inFlight.remove(random.nextInt(inFlight.size()));
      boolean mustRepeat = random.nextInt(10) == 0;
      queue.onTaken(next.request, next.block, mustRepeat);
      if (!mustRepeat) {
        taken.add(next.block);
      }
    }

    assertThat(taken)
        .containsExactlyInAnyOrderElementsOf(byServer.stream().flatMap(List::stream).toList());
  }

  /** The servers in the order of a reducer's requests. Sizes vary, as in maps' statuses. */
  private static List<String> visits(int partition, int servers, int maps, int blockBytes) {
    SplittableRandom random = new SplittableRandom(partition);
    List<List<Address>> byServer = new ArrayList<>();
    for (int i = 0; i < servers; i++) {
      BlockManagerId server = BlockManagerId.apply("" + i, "host", 1, Option.empty());
      byServer.add(
          random
              .ints(maps, blockBytes / 2, blockBytes * 3 / 2)
              .mapToObj(bytes -> new Address(server, 3, 0, 0, new int[] {partition}, false, bytes))
              .toList());
    }
    Collections.shuffle(byServer, new Random(partition));
    ReadSettings limits =
        new ReadSettings(48 << 20, Integer.MAX_VALUE, Integer.MAX_VALUE, 0, 0, true, true, "");
    RequestQueue queue =
        new RequestQueue(limits, new ReadRange(0, maps, partition, partition + 1), byServer);
    List<String> visits = new ArrayList<>();
    for (Request request = queue.poll(); request != null; request = queue.poll()) {
      visits.add(request.blocks.get(0).server().executorId());
      for (Address block : request.blocks) {
        queue.onTaken(request, block, false);
      }
    }
    return visits;
  }

  @Test
  void neighboursOfSmallBlocksVisitTheServersInOneOrder() {
    assertThat(
            IntStream.range(0, 256)
                .mapToObj(partition -> visits(partition, 20, 20, 5000))
                .distinct())
        .hasSize(2);
    assertThat(
            IntStream.range(0, 16)
                .mapToObj(partition -> visits(partition, 20, 4, 1 << 20))
                .distinct())
        .hasSize(16);
  }

  @Test
  void aConvoyOfLargeRequestsIsNarrowSoThatNoServerIsIdle() {
    assertThat(
            IntStream.range(0, 64)
                .mapToObj(partition -> visits(partition, 10, 1800, 5000))
                .distinct())
        .hasSize(4);
  }

  @Test
  void convoysBeginAtEveryServerAlike() {
    Map<String, Long> firsts =
        IntStream.range(0, 2000)
            .mapToObj(convoy -> visits(128 * convoy, 10, 4, 5000).get(0))
            .collect(Collectors.groupingBy(server -> server, Collectors.counting()));
    assertThat(firsts.values()).hasSize(10).allMatch(convoys -> convoys > 150 && convoys < 250);
  }

  private static void checkLimits(ReadSettings limits, List<InFlight> inFlight) {
    long requests = inFlight.stream().map(InFlight::request).distinct().count();
    assertThat(requests).isLessThanOrEqualTo(limits.maxRequestsInFlight());
    if (requests > 1) {
      assertThat(inFlight.stream().mapToLong(one -> one.block.estimatedBytes()).sum())
          .isLessThanOrEqualTo(limits.maxBytesInFlight());
    }
    Map<BlockManagerId, Long> perServer =
        inFlight.stream()
            .collect(Collectors.groupingBy(one -> one.block.server(), Collectors.counting()));
    assertThat(perServer.values()).allMatch(blocks -> blocks <= limits.maxBlocksPerServer());
  }
}
