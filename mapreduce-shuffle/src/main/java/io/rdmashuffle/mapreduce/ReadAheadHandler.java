package io.rdmashuffle.mapreduce;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.rdmashuffle.mapreduce.compat.SentFiles;
import io.rdmashuffle.transport.files.DiskUse;
import io.rdmashuffle.transport.files.ReadAhead;
import org.apache.hadoop.metrics2.MetricsRecordBuilder;
import org.apache.hadoop.metrics2.MetricsSource;
import org.apache.hadoop.metrics2.lib.Interns;

/** Reads ahead for each segment that Hadoop's own handler sends over HTTP. */
final class ReadAheadHandler extends ChannelOutboundHandlerAdapter {
  static final String METRICS_NAME = "RdmaShuffleDisk";

  /** They include pushes. */
  static final MetricsSource METRICS =
      (collector, all) -> {
        MetricsRecordBuilder record = collector.addRecord(METRICS_NAME);
        for (DiskUse use : DiskUse.values()) {
          record.addCounter(Interns.info(use.label(), use.description()), use.total());
        }
      };

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise)
      throws IllegalAccessException {
    SentFiles.partOf(message)
        .ifPresent(part -> ReadAhead.beforeSending(part.path(), part.start(), part.length()));
    var unused = context.write(message, promise);
  }
}
