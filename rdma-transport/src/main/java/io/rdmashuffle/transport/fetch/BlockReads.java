package io.rdmashuffle.transport.fetch;

import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.connection.Connection;
import io.rdmashuffle.transport.memory.Slab;
import io.rdmashuffle.transport.protocol.Location;

/** READs the exposed blocks of a request: first their offsets, then their bytes. */
final class BlockReads implements Piece.Reader {
  private final PendingFetch fetch;
  private final ReadWindow window;
  private final Location[] locations;
  private final OffsetReads offsets;
  private int block;
  private long postedBytes;
  private long unfinishedBytes;

  BlockReads(PendingFetch fetch, Location[] locations, ReadWindow window) {
    this.window = window;
    this.fetch = fetch;
    this.locations = locations;
    this.offsets = new OffsetReads(fetch, locations, window);
  }

  boolean isAllPosted() {
    return block == locations.length;
  }

  boolean areUnderWay() {
    return unfinishedBytes > 0 || offsets.areUnderWay();
  }

  @Override
  public void onRead(Piece piece) {
    unfinishedBytes -= piece.length();
    window.add(-piece.length());
    fetch.arrived(piece);
  }

  @Override
  public void onRefused() {
    window.onRefused(fetch);
  }

  void post(Connection connection) {
    offsets.post(connection);
    while (offsets.isDone()
        && block < locations.length
        && (!locations[block].isExposed() || postBlock(connection))) {
      block++;
      postedBytes = 0;
    }
  }

  /** Posts what there is room for, and says whether that was all of the block. */
  private boolean postBlock(Connection connection) {
    Packer<Slab> packer = window.packer;
    Location file = locations[block];
    long start = offsets.start(block);
    long end = offsets.end(block);
    if (start < 0 || start > end) {
      fetch.handBack(FallbackReason.VERIFY_MISMATCH, block);
    } else if (start == end) {
      fetch.arrived(new Piece(this, block, null, 0, 0, true));
    } else {
      while (start + postedBytes < end) {
        long from = start + postedBytes;
        int length = (int) Math.min(end - from, packer.maxBytes());
        Slab slab =
            connection.room() > 0 && window.hasRoom() && fetch.hasWindow(unfinishedBytes)
                ? packer.reserve(length)
                : null;
        if (slab == null) {
          return false;
        }
        int offset = packer.lastOffset(length);
        Piece piece = new Piece(this, block, slab, offset, length, from + length == end);
        unfinishedBytes += length;
        window.add(length);
        connection.read(slab, offset, length, file.address() + from, file.key(), piece);
        postedBytes += length;
      }
    }
    return true;
  }
}
