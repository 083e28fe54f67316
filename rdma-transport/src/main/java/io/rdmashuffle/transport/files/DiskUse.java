package io.rdmashuffle.transport.files;

import java.util.concurrent.atomic.LongAdder;

/** This process's reading of map outputs, so far. The labels are metric names. */
@SuppressWarnings("ImmutableEnumChecker")
public enum DiskUse {
  ASKED_BYTES("fileBytesAsked", "Bytes of blocks that were asked of map outputs' files"),
  DISK_BYTES("diskBytesRead", "Bytes that the disk read for them"),
  DISK_READS("diskReads", "Reads that had to go to the disk");

  private final String label;
  private final String description;
  private final LongAdder total = new LongAdder();

  DiskUse(String label, String description) {
    this.label = label;
    this.description = description;
  }

  public String label() {
    return label;
  }

  public String description() {
    return description;
  }

  public long total() {
    return total.sum();
  }

  void add(long amount) {
    total.add(amount);
  }
}
