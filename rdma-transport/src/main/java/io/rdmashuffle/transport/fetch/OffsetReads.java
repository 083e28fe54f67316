package io.rdmashuffle.transport.fetch;

import io.rdmashuffle.transport.connection.Connection;
import io.rdmashuffle.transport.connection.Work;
import io.rdmashuffle.transport.memory.Slab;
import io.rdmashuffle.transport.protocol.Location;
import java.util.Arrays;

/**
 * Learns where each exposed block of a request starts and ends, by READing the server's offset
 * table. The wanted words are sorted, and neighbours are fetched together: a partition's offsets
 * for a whole page of maps take one READ.
 */
final class OffsetReads {
  // A wanted word is one long: page number, word within the page, index into the bounds.
  private static final int BOUND_BITS = 24;
  private static final int WORD_BITS = 25;
  private static final int PAGE_MASK = (1 << 14) - 1;
  static final int MAX_BLOCKS = 1 << (BOUND_BITS - 1);

  /** Reading a gap this long costs less than another work request. */
  private static final int MAX_GAP_WORDS = 512;

  private final PendingFetch fetch;
  private final ReadWindow window;
  private final Location[] locations;
  private final long[] wanted;
  private final long[] bounds;
  private int wantedCount;
  private int postedCount;
  private int readCount;

  OffsetReads(PendingFetch fetch, Location[] locations, ReadWindow window) {
    this.fetch = fetch;
    this.window = window;
    this.locations = locations;
    int exposedCount = 0;
    for (Location location : locations) {
      exposedCount += location.isExposed() ? 1 : 0;
    }
    wanted = new long[2 * exposedCount];
    bounds = new long[2 * locations.length];
    // A page's starts, then its ends: that is often sorted already, and then needs no merge buffer.
    for (int from = 0, to = 1; from < locations.length; to++) {
      if (to == locations.length || locations[to].pageNumber() != locations[from].pageNumber()) {
        want(fetch.request.starts(), 0, from, to);
        want(fetch.request.ends(), 1, from, to);
        from = to;
      }
    }
    Arrays.sort(wanted, 0, wantedCount);
  }

  private void want(int[] rows, int side, int from, int to) {
    for (int block = from; block < to; block++) {
      Location at = locations[block];
      if (at.isExposed()) {
        long word = (long) (at.pageNumber() & PAGE_MASK) << WORD_BITS | at.wordOf(rows[block]);
        wanted[wantedCount++] = word << BOUND_BITS | (2L * block + side);
      }
    }
  }

  boolean isDone() {
    return readCount == wantedCount;
  }

  boolean areUnderWay() {
    return readCount < postedCount;
  }

  /** Negative if it was damaged on its way, as is {@link #end}. */
  long start(int block) {
    return locations[block].unseal(fetch.request.starts()[block], bounds[2 * block]);
  }

  long end(int block) {
    return locations[block].unseal(fetch.request.ends()[block], bounds[2 * block + 1]);
  }

  void post(Connection connection) {
    Packer<Slab> packer = window.packer;
    while (postedCount < wantedCount && connection.room() > 0) {
      int from = postedCount;
      Location page = locationAt(from);
      int to = from + 1;
      while (to < wantedCount
          && locationAt(to).pageAddress() == page.pageAddress()
          && wordAt(to) - wordAt(to - 1) <= MAX_GAP_WORDS
          && wordAt(to) - wordAt(from) < packer.maxBytes() / Long.BYTES) {
        to++;
      }
      int length = (wordAt(to - 1) - wordAt(from) + 1) * Long.BYTES;
      Slab slab = packer.reserve(length);
      if (slab == null) {
        return;
      }
      Span span = new Span(slab, packer.lastOffset(length), from, to);
      connection.read(
          slab,
          span.offset,
          length,
          page.pageAddress() + (long) wordAt(from) * Long.BYTES,
          page.pageKey(),
          span);
      postedCount = to;
    }
  }

  private int boundAt(int index) {
    return (int) wanted[index] & ((1 << BOUND_BITS) - 1);
  }

  private int wordAt(int index) {
    return (int) (wanted[index] >>> BOUND_BITS) & ((1 << WORD_BITS) - 1);
  }

  private Location locationAt(int index) {
    return locations[boundAt(index) / 2];
  }

  /** One READ, for a run of the wanted words. */
  private final class Span implements Work {
    private final Slab slab;
    private final int offset;
    private final int from;
    private final int to;

    Span(Slab slab, int offset, int from, int to) {
      this.slab = slab;
      this.offset = offset;
      this.from = from;
      this.to = to;
    }

    @Override
    public void completed() {
      for (int i = from; i < to; i++) {
        bounds[boundAt(i)] = slab.getLong(offset + (wordAt(i) - wordAt(from)) * Long.BYTES);
      }
      readCount += to - from;
      fetch.onProgress();
      slab.release();
    }

    @Override
    public void refused() {
      window.onRefused(fetch);
    }

    @Override
    public void abandoned() {
      slab.release();
    }
  }
}
