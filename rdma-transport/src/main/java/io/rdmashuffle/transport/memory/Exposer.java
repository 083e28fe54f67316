package io.rdmashuffle.transport.memory;

import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.verbs.DeviceLimits;
import io.rdmashuffle.transport.verbs.Mapping;
import io.rdmashuffle.transport.verbs.MemoryRegion;
import io.rdmashuffle.transport.verbs.ProtectionDomain;
import io.rdmashuffle.transport.verbs.VerbsException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Maps memory and registers it for peers to READ, within the budget. For any thread. */
public final class Exposer {
  /** Memory that peers can READ until it is closed. */
  record Exposed(Mapping mapping, MemoryRegion region, PinBudget.Share budget, boolean pinned)
      implements AutoCloseable {
    @Override
    public void close() {
      region.close();
      mapping.close();
      budget.release(Mapping.inWholePages(mapping.sizeBytes()), pinned);
    }
  }

  private interface Mapper {
    Mapping map() throws VerbsException;
  }

  private final ProtectionDomain domain;
  private final PinBudget.Share budget;
  private final long maxRegionBytes;
  private final boolean onDemand;
  private final Incidents incidents;
  private volatile boolean needsWritableMapping;

  public Exposer(
      ProtectionDomain domain,
      DeviceLimits device,
      PinBudget.Share budget,
      boolean useOdp,
      Incidents incidents) {
    this.incidents = incidents;
    this.domain = domain;
    this.budget = budget;
    this.maxRegionBytes = device.regionBytes();
    this.onDemand = useOdp && device.onDemandPaging();
  }

  PinBudget.Share budget() {
    return budget;
  }

  /** Whether a file this long could be exposed if nothing else were. */
  boolean couldFit(long sizeBytes) {
    return sizeBytes <= maxRegionBytes && budget.couldHold(sizeBytes, !onDemand);
  }

  /** Null if there is no room. */
  @Nullable Exposed exposeZeroes(long sizeBytes) throws VerbsException {
    return expose(sizeBytes, false, () -> Mapping.anonymous(sizeBytes));
  }

  /** Null if there is no room. */
  @Nullable Exposed exposeFile(Path file, long sizeBytes) throws VerbsException {
    if (!onDemand) {
      return pinFile(file, sizeBytes);
    }
    try {
      Exposed paged = expose(sizeBytes, true, () -> Mapping.ofFile(file, sizeBytes, false));
      if (paged != null) {
        paged.region().prefetch();
      }
      return paged;
    } catch (VerbsException e) {
      if (e.isMissingFile()) {
        throw e;
      }
      incidents.report("Can't page map output on demand, so it is pinned", e);
      return pinFile(file, sizeBytes);
    }
  }

  private @Nullable Exposed pinFile(Path file, long sizeBytes) throws VerbsException {
    boolean writable = needsWritableMapping;
    try {
      return expose(sizeBytes, false, () -> Mapping.ofFile(file, sizeBytes, writable));
    } catch (VerbsException e) {
      if (writable || !e.isBadAddress()) {
        throw e;
      }
      // Kernels up to 6.1 pin with write intent. That dirties the pages, so it is second choice.
      Exposed exposed = expose(sizeBytes, false, () -> Mapping.ofFile(file, sizeBytes, true));
      needsWritableMapping = exposed != null;
      return exposed;
    }
  }

  private @Nullable Exposed expose(long sizeBytes, boolean paged, Mapper mapper)
      throws VerbsException {
    long chargedBytes = Mapping.inWholePages(sizeBytes);
    if (!budget.reserve(chargedBytes, !paged)) {
      return null;
    }
    Mapping mapping = null;
    try {
      mapping = mapper.map();
      return new Exposed(mapping, domain.expose(mapping, paged), budget, !paged);
    } catch (VerbsException e) {
      if (mapping != null) {
        mapping.close();
      }
      budget.release(chargedBytes, !paged);
      if (paged || !e.isOutOfMemory()) {
        throw e;
      }
      incidents.report("The kernel refused to pin what the budget allows, so more is pushed", e);
      budget.shrinkTo(1);
      return null;
    }
  }
}
