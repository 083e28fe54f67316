package io.rdmashuffle.spark.report;

import io.rdmashuffle.transport.api.Sizes;
import io.rdmashuffle.transport.api.StockReason;
import java.util.Locale;
import java.util.stream.Stream;

/** What an application's totals come to, in the sentences of its log and its tab. */
record Verdict(Counts totals) {
  /** Empty until our writer has written. */
  String saving() {
    long written = totals.bytes(Step.WRITE, StockReason.NONE);
    long stock = written + totals.savedBytes();
    return written == 0
        ? ""
        : "The plugin wrote %s of shuffle data, where Spark would have written about %s: %s less to store and to send."
            .formatted(
                Sizes.format(written),
                Sizes.format(stock),
                percent(Math.max(0, stock - written), stock));
  }

  String traffic() {
    return "The shuffle moved %s over RDMA (%s of it pushed) and %s over TCP"
        .formatted(
            Sizes.format(totals.rdmaBytes()),
            Sizes.format(totals.pushedBytes()),
            Sizes.format(totals.tcpBytes()));
  }

  String canary() {
    long ours = 0;
    long all = 0;
    for (Step step : Step.values()) {
      ours += totals.bytes(step, StockReason.NONE);
      all += Stream.of(StockReason.values()).mapToLong(reason -> totals.bytes(step, reason)).sum();
    }
    return String.format(
        Locale.ROOT,
        "Canary: %,d block(s) from RDMA were compared with their TCP copies, and %,d differed. The"
            + " plugin's writer and reader took %s of the bytes, and RDMA %s of those that were"
            + " fetched.",
        totals.comparedBlocks(),
        totals.differingBlocks(),
        percent(ours, all),
        percent(totals.rdmaBytes(), totals.rdmaBytes() + totals.tcpBytes()));
  }

  /** Rounded down, so that 100% means all. */
  private static String percent(long part, long whole) {
    return (whole == 0 ? 0 : (long) (100.0 * ((double) part / (double) whole))) + "%";
  }
}
