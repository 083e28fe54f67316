package io.rdmashuffle.transport;

import static io.rdmashuffle.testing.Fabric.eventually;
import static io.rdmashuffle.testing.MapOutputs.blocks;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Commands;
import io.rdmashuffle.testing.Fabric;
import io.rdmashuffle.testing.Isolation;
import io.rdmashuffle.testing.Isolation.Tenant;
import io.rdmashuffle.testing.Node;
import io.rdmashuffle.testing.Processes;
import io.rdmashuffle.testing.TestDevice;
import io.rdmashuffle.testing.Transfer;
import io.rdmashuffle.transport.api.Credentials;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.IndexFormat;
import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.api.RdmaPolicy;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One service, and the applications that come and go on it. */
@Tag("contract")
class ServiceContractTest {
  private static final String TICKS = Contract.FAST_TICKS;
  private static final int SHORT_LEASE_MILLIS = TestDevice.isSimulated() ? 150 : 1000;
  private static final int MAP_BYTES = 256 << 10;

  private final List<String> log = new CopyOnWriteArrayList<>();
  private Fabric fabric;
  private RdmaService service;

  private void start(int leaseMillis, String... settings) throws IOException {
    fabric = new Fabric("mlx5");
    fabric.outputs.write(0, 16, MAP_BYTES);
    Host host =
        new Host(
            InetAddress.getLoopbackAddress(),
            32 << 20,
            8,
            Duration.ofMillis(leaseMillis),
            512,
            null);
    service =
        RdmaService.start(
            new RdmaPolicy(Node.settings(settings), true),
            host,
            log::add,
            (warning, cause) -> log.add(warning));
  }

  @AfterEach
  void nothingIsLeft() throws IOException {
    service.close();
    fabric.close();
  }

  private byte[] admit(String application, MapOutputStore store) {
    return service.admit(credentials(application), store).join();
  }

  private Tenant tenant(String application, MapOutputStore store) {
    return new Tenant(credentials(application), admit(application, store));
  }

  private static Credentials credentials(String application) {
    return new Credentials(application, application.getBytes(UTF_8));
  }

  private Node reader(String application, int leaseMillis) {
    return fabric.node(
        TICKS,
        "application=" + application,
        "secret=" + application,
        "lease=" + leaseMillis + "ms");
  }

  private List<String> heldFiles() {
    return Processes.heldFiles(ProcessHandle.current().pid(), fabric.outputs.folder().toString());
  }

  @Test
  void anApplicationThatHoldsAnothersAddressAndKeyCannotReadItsOutput() throws IOException {
    start(30_000);
    Isolation.check(
        tenant("a", fabric.outputs),
        0,
        fabric.outputs.expected(blocks(0, 1, 0, 1), 0, 0, 4096),
        tenant("b", MapOutputStore.EMPTY));
  }

  @Test
  void outputIsRegisteredWhenFirstAskedForAndReleasedWhenItsApplicationEnds() throws IOException {
    start(30_000);
    Endpoint endpoint = tenant("a", fabric.outputs).endpoint();
    assertThat(heldFiles()).isEmpty();
    Node reader = reader("a", 30_000);
    assertThat(reader.fetch(endpoint, blocks(0, 16, 0, 1)).overRdma().readBytes())
        .isEqualTo(16 * MAP_BYTES);
    assertThat(tenant("a", fabric.outputs).endpoint()).isEqualTo(endpoint);
    assertThat(heldFiles()).hasSize(16);

    service.release("a");
    reader.close();
    eventually(() -> assertThat(TestDevice.heldResources()).isEmpty());
    assertThat(heldFiles()).isEmpty();
  }

  @Test
  void aServiceThatIsNeverToldReleasesIdleFilesAndThenTheApplication() throws IOException {
    start(SHORT_LEASE_MILLIS, TICKS);
    Node reader = reader("a", SHORT_LEASE_MILLIS);
    reader.fetch(tenant("a", fabric.outputs).endpoint(), blocks(0, 16, 0, 1)).overRdma();
    reader.close();
    eventually(() -> assertThat(heldFiles()).isEmpty());
    assertThat(log).noneMatch(line -> line.contains("released"));
    eventually(() -> assertThat(log).contains("RDMA has released a: it has long been idle."));
    assertThat(TestDevice.heldResources()).isEmpty();
  }

  @Test
  void aLatecomerGetsItsShareOfTheBudgetWhileEveryBlockStaysOnRdma() throws IOException {
    start(2 * SHORT_LEASE_MILLIS, TICKS, "maxPinnedMemory=2200k");
    Node first = reader("a", 2 * SHORT_LEASE_MILLIS);
    Node second = reader("b", 2 * SHORT_LEASE_MILLIS);
    Endpoint firsts = tenant("a", fabric.outputs).endpoint();
    Endpoint seconds = tenant("b", fabric.outputs).endpoint();
    assertThat(first.fetch(firsts, blocks(0, 10, 0, 1)).overRdma().readBytes())
        .as("all of it, while alone")
        .isEqualTo(8 * MAP_BYTES);

    List<Transfer> transfers = new CopyOnWriteArrayList<>();
    eventually(
        () -> {
          List<Transfer> both =
              List.of(
                  first.fetch(firsts, blocks(0, 10, 0, 1)),
                  second.fetch(seconds, blocks(0, 10, 0, 1)));
          transfers.addAll(both);
          assertThat(both.stream().map(transfer -> transfer.overRdma().readBytes()))
              .containsOnly(4L * MAP_BYTES);
        });
    transfers.forEach(Transfer::overRdma);
  }

  @Test
  void whenThePoolIsTakenANewcomerUsesTcpUntilAnotherIsIdle() throws IOException {
    start(3 * SHORT_LEASE_MILLIS, "bufferPoolSize=1m");
    tenant("a", fabric.outputs);
    assertThat(admit("b", fabric.outputs)).isEqualTo(ServiceEndpointCache.noRdma());
    assertThat(log).anyMatch(line -> line.contains("Raise test.bufferPoolSize"));
    eventually(
        () -> assertThat(admit("b", fabric.outputs)).isNotEqualTo(ServiceEndpointCache.noRdma()));
    assertThat(log).contains("RDMA has released a: it is idle, and another needs its buffers.");
  }

  @Test
  void anEmptyRangeRegistersOutputAheadOfUseAndIsAnEmptyBlockOnEitherPath() throws IOException {
    start(30_000, "maxPinnedMemory=1100k");
    Transfer transfer =
        reader("a", 30_000)
            .fetch(tenant("a", fabric.outputs).endpoint(), blocks(0, 8, 0, 0))
            .overRdma();
    assertThat(transfer.readBytes() + transfer.pushedBytes()).isZero();
    assertThat(heldFiles()).filteredOn(file -> file.matches(".* r[-w]-s .*")).hasSize(4);
  }

  @Test
  void aNewSecretEndsWhatTheOldOneHeld() throws IOException {
    start(30_000);
    reader("a", 30_000)
        .fetch(tenant("a", fabric.outputs).endpoint(), blocks(0, 1, 0, 1))
        .overRdma();
    service.admit(new Credentials("a", new byte[1]), fabric.outputs).join();
    assertThat(heldFiles()).isEmpty();
  }

  @ParameterizedTest(name = "maxPinnedMemory={0}")
  @ValueSource(strings = {"0", "8m"})
  void onlyTheNamedOwnersRegularFilesAreServed(String budget) throws IOException {
    start(30_000, "maxPinnedMemory=" + budget);
    String us = Files.getOwner(fabric.outputs.folder()).getName();
    // Opened for reading, a pipe would hold the thread for ever.
    Files.delete(fabric.outputs.find(0, 2).index());
    Commands.run("mkfifo", fabric.outputs.find(0, 2).index().toString());
    MapOutputStore store =
        (shuffleId, mapId) -> {
          MapOutputStore.OutputFiles files = fabric.outputs.find(shuffleId, mapId);
          return new MapOutputStore.OutputFiles(
              files.data(), files.index(), IndexFormat.OFFSETS, mapId == 1 ? "another" : us);
        };
    Transfer transfer =
        reader("a", 30_000).fetch(tenant("a", store).endpoint(), blocks(0, 3, 0, 1));
    assertThat(transfer.failures()).containsOnlyKeys(1, 2).containsValue(FallbackReason.NOT_SERVED);
    assertThat(budget.equals("0") ? transfer.pushedBytes() : transfer.readBytes())
        .isEqualTo(MAP_BYTES);
  }
}
