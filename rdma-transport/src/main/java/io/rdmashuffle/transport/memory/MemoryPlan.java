package io.rdmashuffle.transport.memory;

import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.Key;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.api.Sizes;
import io.rdmashuffle.transport.api.UnavailableException;
import io.rdmashuffle.transport.protocol.Message;
import io.rdmashuffle.transport.protocol.Slot;
import io.rdmashuffle.transport.verbs.DeviceLimits;
import io.rdmashuffle.transport.verbs.Mapping;
import java.util.ArrayList;
import java.util.List;

/**
 * How much to pin, and for what.
 *
 * @param mapBudgetBytes for pinned map output and that which is paged on demand, together
 * @param queueBytes what the memlock limit leaves for queues, which cards charge to it
 * @param fetches false for a service, which only serves
 * @param advice what to do if the memlock limit cuts the budget, or else empty
 * @param cuts a warning for each setting that asks for more than the container holds
 */
public record MemoryPlan(
    long poolBytes,
    long pinBudgetBytes,
    long mapBudgetBytes,
    long queueBytes,
    boolean fetches,
    String advice,
    List<String> cuts) {
  public static final String RAISE_MEMLOCK = "LimitMEMLOCK=infinity, or --ulimit memlock=-1";

  private static final long MIB = 1 << 20;

  /** Spark keeps up to 48 MiB in flight for each task. */
  private static final long POOL_BYTES_PER_TASK = 64 << 20;

  private static final long MAX_DERIVED_POOL_BYTES = 1 << 30;

  /** Enough for a thousand peers, with some deep queues to spare. */
  private static final long AMPLE_QUEUE_BYTES = 256 << 20;

  private static final int MAX_SLAB_BYTES = 1 << 20;
  private static final int MIN_RECEIVE_SLABS = 40;
  private static final int MIN_SERVICE_SLABS = 12;
  private static final long MAX_APPLICATION_POOL_BYTES = 8 << 20;

  /** Fills in the sizes that the settings leave open, and cuts those that would get us killed. */
  public static MemoryPlan derive(Settings settings, Host host, ProcessLimits limits)
      throws UnavailableException {
    long memlock = limits.memlockBytes() / 4 * 3;
    long container = containerAllowance(host, limits);
    long allowance = Math.min(memlock, container);
    Host.Container room = tightestOf(host, limits);
    List<String> cuts = new ArrayList<>();

    long wantedPool = wantedPool(settings, host, allowance);
    long pool = Math.max(Settings.MIN_POOL_BYTES, Math.min(wantedPool, room.roomBytes()));
    if (pool < wantedPool) {
      cuts.add(cut(settings.nameOf(Key.BUFFER_POOL_SIZE), wantedPool, pool, room));
    }
    if (pool > limits.memlockBytes()) {
      throw cannotPin(
          settings, pool, "the memlock limit is " + Sizes.format(limits.memlockBytes()));
    }

    long wantedBudget = settings.maxPinnedBytes().orElse(Math.max(0, allowance - pool));
    long budget = Math.min(wantedBudget, Math.max(0, room.roomBytes() - pool));
    if (budget < wantedBudget) {
      cuts.add(cut(settings.nameOf(Key.MAX_PINNED_MEMORY), wantedBudget, budget, room));
    }

    long mapBudget = budget;
    if (settings.useOdp() && host.container() == null) {
      // Beyond that, READs would wait for the disk.
      mapBudget = Math.max(budget, Host.totalMemoryBytes());
    } else if (settings.useOdp()) {
      mapBudget = settings.maxPinnedBytes().isPresent() ? budget : Math.max(0, container - pool);
      cuts.add(
          "%s maps at most %s, since mapped pages count against the container. For more, raise %s and %s."
              .formatted(
                  settings.nameOf(Key.USE_ODP),
                  Sizes.format(mapBudget),
                  room.key(),
                  settings.nameOf(Key.MAX_PINNED_MEMORY)));
    }

    long forQueues = Math.min(limits.memlockBytes() / 4, AMPLE_QUEUE_BYTES);
    long pinnable = Math.max(0, limits.memlockBytes() - pool - forQueues);
    // More of any other kind helps only a shuffle that outgrows it, which the driver then reports.
    boolean isCutByMemlock =
        settings.maxPinnedBytes().isPresent() ? budget > pinnable : memlock < container;
    String advice =
        "The memlock limit is %s: raise it (%s) to have more map output read in place, without the mapper's CPU, instead of pushed."
            .formatted(Sizes.format(limits.memlockBytes()), RAISE_MEMLOCK);
    return new MemoryPlan(
        pool,
        Math.min(budget, pinnable),
        mapBudget,
        limits.memlockBytes() - pool - Math.min(budget, pinnable),
        true,
        isCutByMemlock ? advice : "",
        cuts);
  }

  /** What an admin must set for a pin budget of that size, as sentences. */
  public static String adviceFor(
      long budgetBytes, Settings settings, Host host, ProcessLimits limits) {
    long budget = (budgetBytes + MIB - 1) / MIB * MIB;
    Host.Container room = tightestOf(host, limits);
    long pool = wantedPool(settings, host, containerAllowance(host, limits));
    String advice = "Set %s=%dm.".formatted(settings.nameOf(Key.MAX_PINNED_MEMORY), budget / MIB);
    if (pool + budget > room.roomBytes()) {
      // The pool takes an eighth of what is added, and a cgroup keeps a quarter spare.
      long more =
          (pool + budget - room.roomBytes())
              * 8
              / (limits.cgroupSpareBytes() == ProcessLimits.NONE ? 7 : 5);
      advice += " Raise %s by %dm.".formatted(room.key(), more / MIB + 1);
    }
    return pool + budget > limits.memlockBytes() / 4 * 3
        ? advice + " Lift the memlock limit (" + RAISE_MEMLOCK + ")."
        : advice;
  }

  private static long containerAllowance(Host host, ProcessLimits limits) {
    return Math.min(host.memoryAllowanceBytes(), limits.cgroupSpareBytes() / 4);
  }

  private static long wantedPool(Settings settings, Host host, long allowanceBytes) {
    long useful = Math.min(POOL_BYTES_PER_TASK * host.taskSlots(), MAX_DERIVED_POOL_BYTES);
    return settings.bufferPoolBytes().orElse(Math.min(allowanceBytes / 2, useful));
  }

  private static Host.Container tightestOf(Host host, ProcessLimits limits) {
    Host.Container engines = host.container();
    long cgroupBytes = limits.cgroupSpareBytes() / 4 * 3;
    return engines != null && engines.roomBytes() <= cgroupBytes
        ? engines
        : new Host.Container(cgroupBytes, engines == null ? "its memory limit" : engines.key());
  }

  private static String cut(String key, long wantedBytes, long leftBytes, Host.Container room) {
    return "%s is cut from %s to %s, since more could get the container killed. Raise %s by at least %s."
        .formatted(
            key,
            Sizes.format(wantedBytes),
            Sizes.format(leftBytes),
            room.key(),
            Sizes.format(wantedBytes - leftBytes));
  }

  /** A service's pool goes to at least 16 applications, where it is large enough. */
  public MemoryPlan partForOneApplication() {
    long part =
        Math.max(Settings.MIN_POOL_BYTES, Math.min(MAX_APPLICATION_POOL_BYTES, poolBytes / 16));
    return new MemoryPlan(
        part, pinBudgetBytes, mapBudgetBytes, queueBytes, false, advice, List.of());
  }

  public static UnavailableException cannotPin(Settings settings, long poolBytes, String cause) {
    String orLower =
        poolBytes > Settings.MIN_POOL_BYTES
            ? " or lower " + settings.nameOf(Key.BUFFER_POOL_SIZE)
            : "";
    return new UnavailableException(
        FallbackReason.MEMLOCK,
        "can't pin %s, %s. Raise the limit (%s)%s."
            .formatted(Sizes.format(poolBytes), cause, RAISE_MEMLOCK, orLower));
  }

  /** For blocks that we fetch. */
  public long receiveBytes() {
    return fetches ? poolBytes / 8 * 5 : 0;
  }

  /** For replies that we serve. Apart from the above, or executors could starve each other. */
  public long stagingBytes() {
    return fetches ? poolBytes / 4 : poolBytes / 4 * 3;
  }

  /** For control messages; registered only as connections need it. */
  public long controlBytes() {
    return fetches ? poolBytes / 8 : poolBytes / 4;
  }

  /** Cards may charge the CQ to memlock too, and the largest would take a quarter of 8 MiB. */
  public int completions() {
    return (int) Math.max(1024, Math.min(32768, 4 * controlBytes() / Message.MAX_BYTES)) - 1;
  }

  public int slabBytes(DeviceLimits device) {
    long wanted =
        Math.min(
            fetches ? receiveBytes() / MIN_RECEIVE_SLABS : stagingBytes() / MIN_SERVICE_SLABS,
            Math.min(MAX_SLAB_BYTES, device.messageBytes()));
    return (int) Math.max(Long.highestOneBit(wanted), Math.max(Slot.MIN_BYTES, Mapping.PAGE_BYTES));
  }
}
