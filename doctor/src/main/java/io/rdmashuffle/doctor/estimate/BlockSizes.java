package io.rdmashuffle.doctor.estimate;

import java.util.List;

/** The blocks that were read, by size. A log tells only each task's mean. */
final class BlockSizes {
  /** Each class ends below one of these; one more has the rest. */
  static final List<Long> LIMITS = List.of(4L << 10, 32L << 10, 256L << 10, 2L << 20);

  final long[] blocks = new long[LIMITS.size() + 1];
  final long[] bytes = new long[LIMITS.size() + 1];

  void add(Work task) {
    int sizeClass = (int) LIMITS.stream().filter(limit -> task.meanBlockBytes() >= limit).count();
    blocks[sizeClass] += task.blocksRead();
    bytes[sizeClass] += task.bytesRead();
  }

  void add(BlockSizes more) {
    for (int i = 0; i < blocks.length; i++) {
      blocks[i] += more.blocks[i];
      bytes[i] += more.bytes[i];
    }
  }
}
