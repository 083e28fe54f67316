package io.rdmashuffle.transport.memory;

import io.rdmashuffle.transport.memory.Exposer.Exposed;
import io.rdmashuffle.transport.protocol.Location;
import io.rdmashuffle.transport.verbs.MemoryRegion;
import io.rdmashuffle.transport.verbs.VerbsException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The offsets of one shuffle's exposed outputs, laid out as {@link Location} describes. Pages never
 * move and a column is written once, so a READ needs no lock. Its owner does the locking here.
 */
final class OffsetTable implements AutoCloseable {
  // Pages start narrow, for small shuffles, and double so that a fetch needs few of them.
  private static final int FIRST_COLUMNS = 16;
  private static final int MAX_DOUBLINGS = 4;

  private final Exposer exposer;
  private final List<Exposed> pages = new ArrayList<>();
  private ByteBuffer words = ByteBuffer.allocate(0);
  private int rows;
  private int columns;
  private int usedColumns;

  OffsetTable(Exposer exposer) {
    this.exposer = exposer;
  }

  /** Gives the file a column, or returns null if there is no room for a page. */
  @Nullable Location add(Exposed file, long[] offsets) throws VerbsException {
    if ((usedColumns == columns || offsets.length != rows) && !addPage(offsets.length)) {
      return null;
    }
    MemoryRegion page = pages.get(pages.size() - 1).region();
    Location location =
        new Location(
            file.region().address(),
            file.region().remoteKey(),
            file.mapping().sizeBytes(),
            page.address(),
            page.remoteKey(),
            pages.size() - 1,
            columns,
            usedColumns++,
            rows - 1);
    for (int row = 0; row < rows; row++) {
      words.putLong(location.wordOf(row) * Long.BYTES, location.seal(row, offsets[row]));
    }
    return location;
  }

  private boolean addPage(int newRows) throws VerbsException {
    long affordableWords =
        Math.min(Location.MAX_PAGE_WORDS, exposer.budget().limitBytes() / 8 / Long.BYTES);
    int newColumns =
        (int)
            Math.min(
                FIRST_COLUMNS << Math.min(pages.size(), MAX_DOUBLINGS), affordableWords / newRows);
    int sizeBytes = newRows * newColumns * Long.BYTES;
    Exposed page = newColumns == 0 ? null : exposer.exposeZeroes(sizeBytes);
    if (page == null) {
      return false;
    }
    pages.add(page);
    words = page.mapping().view(0, sizeBytes);
    rows = newRows;
    columns = newColumns;
    usedColumns = 0;
    return true;
  }

  @Override
  public void close() {
    pages.forEach(Exposed::close);
    pages.clear();
  }
}
