package io.rdmashuffle.spark.write;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.spark.compat.SqlRows;
import java.io.IOException;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.jspecify.annotations.Nullable;

/** SQL's rows are bytes already, and their keys are not stored. */
final class RowAppender implements Appender {
  private final MapOutput output;
  private final SqlRows rows;
  private long rowBytes;
  private boolean hadRows;

  RowAppender(MapOutput output, SqlRows rows) {
    this.output = output;
    this.rows = rows;
  }

  @Override
  public void append(int partition, @Nullable Object key, @Nullable Object value)
      throws IOException {
    UnsafeRow row = (UnsafeRow) requireNonNull(value);
    output.appendSized(partition, row.getBaseObject(), row.getBaseOffset(), row.getSizeInBytes());
    rowBytes += row.getSizeInBytes();
    hadRows = true;
  }

  @Override
  public void finish() {
    // A metric that was never added to is left out of the UI's minimum and median.
    if (hadRows && rows.dataSize() != null) {
      rows.dataSize().add(rowBytes);
    }
  }
}
