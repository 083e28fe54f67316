package org.apache.spark.shuffle.rdma;

import io.rdmashuffle.transport.api.Endpoint;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/**
 * The driver's list of who listens where. Requests and answers are bytes, because the driver's RPC
 * threads can't load classes from {@code --jars}. For any thread.
 *
 * <pre>
 * 1 JOIN                   → salt:32
 * 2 PUBLISH entry why:utf  → nothing
 * 3 CHANGES since:8        → version:8 count:4 count × entry
 * entry = executor:utf endpoint
 * </pre>
 */
final class Directory {
  static final String ENDPOINT_NAME = "RdmaShuffleDirectory";
  static final int SALT_BYTES = 32;
  static final byte JOIN = 1;
  static final byte PUBLISH = 2;
  static final byte CHANGES = 3;

  /** Writes a message. */
  interface Writer {
    void writeTo(DataOutputStream out) throws IOException;
  }

  /** An executor's endpoint, if it has one. */
  record Entry(String executorId, Optional<Endpoint> endpoint) {
    void writeTo(DataOutputStream out) throws IOException {
      out.writeUTF(executorId);
      out.write(Endpoint.encode(endpoint));
    }

    static Entry readFrom(DataInputStream in) throws IOException {
      return new Entry(in.readUTF(), Endpoint.decode(in));
    }
  }

  private final byte[] salt = new byte[SALT_BYTES];
  private final BiConsumer<String, String> onFailedStart;
  private final NavigableMap<Long, Entry> entriesByVersion = new TreeMap<>();
  private final Map<String, Long> versionByExecutor = new HashMap<>();
  private long version;

  /**
   * {@code onFailedStart} gets the id and the explanation of an executor that began without RDMA.
   */
  Directory(BiConsumer<String, String> onFailedStart) {
    this.onFailedStart = onFailedStart;
    new SecureRandom().nextBytes(salt);
  }

  static byte[] encode(Writer writer) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    writer.writeTo(new DataOutputStream(bytes));
    return bytes.toByteArray();
  }

  synchronized byte[] answer(byte[] request) throws IOException {
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(request));
    return switch (in.readByte()) {
      case JOIN -> salt.clone();
      case PUBLISH -> publish(Entry.readFrom(in), in.readUTF());
      case CHANGES -> changesSince(in.readLong());
      default -> throw new IOException("the executors run a newer RDMA Shuffle than the driver");
    };
  }

  /** Says whether it was listed. */
  synchronized boolean remove(String executorId) {
    Long listed = versionByExecutor.remove(executorId);
    return listed != null && entriesByVersion.remove(listed) != null;
  }

  private byte[] publish(Entry entry, String explanation) {
    if (!remove(entry.executorId) && entry.endpoint.isEmpty()) {
      onFailedStart.accept(entry.executorId, explanation);
    }
    entriesByVersion.put(++version, entry);
    versionByExecutor.put(entry.executorId, version);
    return new byte[0];
  }

  private byte[] changesSince(long known) throws IOException {
    Collection<Entry> changes = entriesByVersion.tailMap(known, false).values();
    long latest = version;
    return encode(
        out -> {
          out.writeLong(latest);
          out.writeInt(changes.size());
          for (Entry entry : changes) {
            entry.writeTo(out);
          }
        });
  }
}
