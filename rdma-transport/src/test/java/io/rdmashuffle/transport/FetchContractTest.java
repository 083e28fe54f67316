package io.rdmashuffle.transport;

import static io.rdmashuffle.testing.Fabric.eventually;
import static io.rdmashuffle.testing.MapOutputs.blocks;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.Transfer;
import io.rdmashuffle.transport.api.BlockRequest;
import io.rdmashuffle.transport.api.Chunk;
import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FetchContractTest extends Contract {
  private static final long[] AWKWARD_SIZES = {1, 0, 4097, 15_375, 32_768, 0, 100_001, 7};

  @ParameterizedTest(name = "pushed={0}")
  @ValueSource(booleans = {false, true})
  void everyPartitionAndEveryRangeArrivesIntact(boolean pushed) {
    outputs.write(0, 3, AWKWARD_SIZES);
    Node server = node(pushed ? "maxPinnedMemory=0" : "maxPinnedMemory=2m");
    Node reader = node();
    List<Transfer> transfers = new ArrayList<>();
    for (int start = 0; start < AWKWARD_SIZES.length; start++) {
      for (int end = start + 1; end <= AWKWARD_SIZES.length; end++) {
        transfers.add(reader.fetch(server, blocks(0, 3, start, end)));
      }
    }
    transfers.forEach(Transfer::overRdma);
    assertThat(
            transfers.stream()
                .mapToLong(pushed ? Transfer::readBytes : Transfer::pushedBytes)
                .sum())
        .isZero();
    assertThat(
            transfers.stream()
                .mapToLong(pushed ? Transfer::pushedBytes : Transfer::readBytes)
                .sum())
        .isPositive();
  }

  @Test
  void blocksArePushedByAnIndexThatIsTooLongToKeepInMemory() {
    outputs.write(0, 2, LongStream.range(0, 5000).map(partition -> partition % 7).toArray());
    Node server = node("maxPinnedMemory=0");
    Node reader = node();
    for (int start : new int[] {4990, 4999}) {
      assertThat(reader.fetch(server, blocks(0, 2, start, 5000)).overRdma().pushedBytes())
          .isPositive();
    }
  }

  @Test
  void aRequestMayNameMoreOutputsThanOneMessageHolds() {
    outputs.write(0, 300, 100, 300);
    Transfer transfer = node().fetch(node("maxPinnedMemory=256k"), blocks(0, 300, 1, 2)).overRdma();
    assertThat(transfer.readBytes()).isPositive();
    assertThat(transfer.pushedBytes()).isGreaterThan(125 * 300);
  }

  @Test
  void aWarmFetchSendsNoMessageAndPostsAboutOneWorkRequestPerBlock() {
    int maps = profile.equals("low-limits") ? 48 : 100;
    outputs.write(0, maps, 1000, 1000, 1000);
    Node server = node();
    Node reader = node();
    reader.fetch(server, blocks(0, maps, 0, 1)).overRdma();
    long messages = reader.count(Counter.CONTROL_MESSAGES);
    long requests = reader.count(Counter.WORK_REQUESTS);

    assertThat(reader.fetch(server, blocks(0, maps, 2, 3)).overRdma().readBytes())
        .isEqualTo(maps * 1000L);

    assertThat(reader.count(Counter.CONTROL_MESSAGES)).isEqualTo(messages).isPositive();
    assertThat(reader.count(Counter.WORK_REQUESTS) - requests)
        .isBetween((long) maps, maps * 11L / 10);
  }

  @ParameterizedTest
  @ValueSource(strings = {"maxPinnedMemory=2m", "maxPinnedMemory=0"})
  void whatTheServerLacksIsHandedBackAndTheRestArrives(String budget) {
    outputs.write(0, 2, 500, 500);
    Node server = node(budget);
    Node reader = node();
    BlockRequest mixed =
        new BlockRequest(
            0,
            new long[] {0, 9, 1, 1, 1, 1},
            new int[] {0, 0, 2, -1, 1, 1},
            new int[] {1, 1, 3, 1, 0, 2});

    assertThat(reader.fetch(server, mixed).failures())
        .containsOnlyKeys(1, 2, 3, 4)
        .containsValue(FallbackReason.NOT_SERVED);
    assertThat(reader.fetch(server, blocks(77, 1, 0, 1)).failures())
        .containsValue(FallbackReason.NOT_SERVED);
    assertThat(reader.faults).isEmpty();
  }

  @Test
  void aConsumerThatKeepsAllItCanStarvesNobody() {
    outputs.write(0, 20, 50_000, 50_000);
    Node server = node("maxPinnedMemory=1m");
    Node reader = node("bufferPoolSize=1m");
    Queue<Chunk> hoard = new ConcurrentLinkedQueue<>();
    Map<Chunk, Integer> hashes = new ConcurrentHashMap<>();
    Consumer<Chunk> hoarder =
        chunk -> {
          if (chunk.keep()) {
            hoard.add(chunk);
            hashes.put(chunk, chunk.bytes().hashCode());
          }
        };
    IntStream.range(0, 8)
        .mapToObj(i -> reader.fetch(server.endpoint(), blocks(0, 20, i % 2, i % 2 + 1), hoarder))
        .toList()
        .forEach(Transfer::overRdma);
    assertThat(hoard.stream().mapToLong(Chunk::length).sum()).isBetween(100_000L, 1L << 19);

    reader.close();
    hoard.forEach(
        chunk ->
            assertThat(chunk.bytes().hashCode())
                .as("a kept chunk, after the transport closed")
                .isEqualTo(hashes.get(chunk)));
    hoard.forEach(Chunk::release);
  }

  @Test
  void aReceiverThatThrowsLosesOnlyThatBlock() {
    outputs.write(0, 3, 70_000);
    AtomicInteger chunks = new AtomicInteger();
    Node reader = node();
    Transfer transfer =
        reader.fetch(
            node().endpoint(),
            blocks(0, 3, 0, 1),
            chunk -> {
              if (chunks.getAndIncrement() == 0) {
                throw new IllegalStateException("the disk is full");
              }
            });
    assertThat(transfer.failures()).isEqualTo(Map.of(0, FallbackReason.LOCAL_ERROR));
    eventually(
        () ->
            assertThat(reader.warnings)
                .singleElement()
                .satisfies(warning -> assertThat(warning.cause()).hasMessage("the disk is full")));
  }

  @Test
  void aSlowDiskHoldsUpOnlyItsOwnRequests() {
    outputs.write(0, 4, 200_000);
    outputs.write(1, 4, 200_000);
    CompletableFuture<Void> diskRecovers = new CompletableFuture<>();
    Node server =
        fabric.node(
            (shuffleId, mapId) -> {
              if (shuffleId == 0 && mapId == 3) {
                diskRecovers.join();
              }
              return outputs.find(shuffleId, mapId);
            },
            "maxPinnedMemory=0");
    Node reader = node();
    Transfer slow = reader.fetch(server, blocks(0, 4, 0, 1));
    try {
      reader.fetch(server, blocks(1, 4, 0, 1)).overRdma();
      node().fetch(server, blocks(1, 4, 0, 1)).overRdma();
      assertThat(slow.isDone()).isFalse();
    } finally {
      diskRecovers.complete(null);
    }
    slow.overRdma();
  }

  @Test
  void aPeerThatLeavesIsNoFault() {
    outputs.write(0, 1, 100);
    Node server = node();
    Endpoint address = server.endpoint();
    Node reader = node();
    reader.fetch(server, blocks(0, 1, 0, 1)).overRdma();

    server.close();

    eventually(() -> assertThat(reader.usage().connections()).isZero());
    assertThat(reader.fetch(address, blocks(0, 1, 0, 1)).failures())
        .containsValue(FallbackReason.CONNECT_FAILED);
    assertThat(reader.faults).isEmpty();
    reader.fetch(node(), blocks(0, 1, 0, 1)).overRdma();
  }
}
