package io.rdmashuffle.transport.fetch;

import io.rdmashuffle.transport.connection.Connection;
import io.rdmashuffle.transport.memory.Slab;
import io.rdmashuffle.transport.protocol.Location;

/** READs the exposed blocks of a request: first their offsets, then their bytes. */
final class BlockReads {
  private final Fetch fetch;
  private final Location[] locations;
  private final OffsetReads offsets;
  private int block;
  private long postedBytes;

  BlockReads(Fetch fetch, Location[] locations) {
    this.fetch = fetch;
    this.locations = locations;
    this.offsets = new OffsetReads(fetch.request, locations);
  }

  boolean isAllPosted() {
    return block == locations.length;
  }

  void post(Connection connection, Packer packer) {
    offsets.post(connection, packer);
    while (offsets.isDone()
        && block < locations.length
        && (!locations[block].isExposed() || postBlock(connection, packer))) {
      block++;
      postedBytes = 0;
    }
  }

  /** Posts what there is room for, and says whether that was all of the block. */
  private boolean postBlock(Connection connection, Packer packer) {
    Location file = locations[block];
    long start = offsets.start(block);
    long end = offsets.end(block);
    if (start < 0 || start > end || end > file.lengthBytes()) {
      fetch.notServed(block);
    } else if (start == end) {
      fetch.arrived(new Piece(fetch, block, null, 0, 0, true, false));
    } else {
      while (start + postedBytes < end) {
        long from = start + postedBytes;
        int length = (int) Math.min(end - from, packer.maxBytes());
        Slab slab =
            connection.room() > 0 && fetch.link.hasReadWindow() && fetch.hasWindow()
                ? packer.reserve(length)
                : null;
        if (slab == null) {
          return false;
        }
        int offset = packer.lastOffset(length);
        Piece piece = new Piece(fetch, block, slab, offset, length, from + length == end, false);
        fetch.onReadPosted(length);
        connection.read(slab, offset, length, file.address() + from, file.key(), piece);
        postedBytes += length;
      }
    }
    return true;
  }
}
