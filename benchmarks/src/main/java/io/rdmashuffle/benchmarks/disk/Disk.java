package io.rdmashuffle.benchmarks.disk;

/** What a disk can do in a second. */
record Disk(String name, long requests, long bytes) {
  static final Disk GP3 = new Disk("gp3", 3000, 125_000_000);
  static final Disk HARD = new Disk("a hard disk", 120, 150_000_000);
  static final Disk UNLIMITED = new Disk("", Integer.MAX_VALUE, Long.MAX_VALUE);

  /** What a disk was asked to read. */
  record Work(long requests, long bytes) {
    Work since(Work earlier) {
      return new Work(requests - earlier.requests, bytes - earlier.bytes);
    }
  }

  /** The same ratio of requests to bytes. An emulated CPU would not keep the real disk busy. */
  Disk slowedBy(int times) {
    return new Disk(name + " at 1/" + times + " speed", requests / times, bytes / times);
  }

  double secondsFor(Work work) {
    return Math.max(
        (double) work.requests / (double) requests, (double) work.bytes / (double) bytes);
  }
}
