package io.rdmashuffle.spark.fetch;

import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.jspecify.annotations.Nullable;

/**
 * Spark's iterator knows blocks only by name. This remembers which of them RDMA brought, until the
 * iterator has read past them. For any thread.
 */
final class RdmaArrivals {
  private final Map<String, RdmaBlock> unopened = new ConcurrentHashMap<>();
  private final Set<String> checked = new HashSet<>();
  private @Nullable RdmaBlock current;
  private String currentName = "";

  WantedBlock want(String name, BlockFetchingListener listener) {
    return new NamedBlock(name, listener, unopened::put);
  }

  /** Spark reads one block at a time, and has now come to this one. Null unless RDMA brought it. */
  synchronized @Nullable RdmaBlock open(Supplier<String> name) {
    closeCurrent();
    if (!unopened.isEmpty()) {
      currentName = name.get();
      current = unopened.remove(currentName);
    }
    return current;
  }

  /** The block, if RDMA brought it and Spark has not read past it. */
  synchronized @Nullable RdmaBlock find(String name) {
    return current != null && currentName.equals(name) ? current : open(() -> name);
  }

  /** Spark asks again, for that block alone, when one can't even be opened. */
  synchronized boolean failedToDecode(String[] names) {
    return names.length == 1
        && (checked.contains(names[0])
            || (current != null && current.wasChecked() && currentName.equals(names[0])));
  }

  synchronized void closeCurrent() {
    if (current != null) {
      if (current.wasChecked()) {
        checked.add(currentName);
      }
      current.close();
      current = null;
    }
  }
}
