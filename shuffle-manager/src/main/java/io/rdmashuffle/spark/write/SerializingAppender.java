package io.rdmashuffle.spark.write;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Objects;
import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/** For a serializer whose records can be reordered: one stream of it serves every partition. */
final class SerializingAppender implements Appender {
  private static final ClassTag<Object> ANY = ClassTag$.MODULE$.Object();
  private static final int BETWEEN_RECORDS = -1;

  private final SerializationStream stream;
  private int partition = BETWEEN_RECORDS;

  SerializingAppender(PartitionBuffers buffers, Serializer serializer) {
    stream =
        serializer
            .newInstance()
            .serializeStream(
                new OutputStream() {
                  @Override
                  public void write(int value) throws IOException {
                    write(new byte[] {(byte) value}, 0, 1);
                  }

                  @Override
                  public void write(byte[] bytes, int offset, int length) throws IOException {
                    Objects.checkFromIndexSize(offset, length, bytes.length);
                    if (partition != BETWEEN_RECORDS) {
                      buffers.append(
                          partition, bytes, Platform.BYTE_ARRAY_OFFSET + (long) offset, length);
                    }
                  }
                });
  }

  @Override
  public void append(int partition, @Nullable Object key, @Nullable Object value) {
    // Or a partitioner's -1 would lose the record in silence.
    if (partition < 0) {
      throw new ArrayIndexOutOfBoundsException(partition);
    }
    this.partition = partition;
    stream.writeKey(key, ANY);
    stream.writeValue(value, ANY);
    stream.flush();
  }

  /** Closing returns a pooled Kryo to its pool. */
  @Override
  public void finish() {
    partition = BETWEEN_RECORDS;
    stream.close();
  }
}
