package io.rdmashuffle.spark.fetch;

import io.rdmashuffle.spark.report.TaskCounts;
import io.rdmashuffle.transport.api.BlockRequest;
import java.util.List;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;

/** How one shuffle reader, ours or Spark's, fetches blocks. For any thread. */
public final class ReaderFetches implements AutoCloseable {
  private final FetchRouter router;
  private final BlockStoreClient tcp;
  private final TaskFetches task;
  private @Nullable RdmaBlockStoreClient client;

  public ReaderFetches(FetchRouter router, BlockStoreClient tcp, TaskCounts counts) {
    this.router = router;
    this.tcp = tcp;
    task = new TaskFetches(counts);
  }

  /** For our own reader, which has no use for names. The request has the same blocks, in order. */
  public void fetch(
      BlockManagerId server,
      List<? extends WantedBlock> blocks,
      BlockRequest request,
      @Nullable DownloadFileManager downloads) {
    router.fetch(
        new FetchCall(
            tcp, server.host(), server.port(), server.executorId(), blocks, request, downloads),
        false,
        task);
  }

  /** Spark's own client. */
  public BlockStoreClient tcp() {
    return tcp;
  }

  /** For Spark's reader. Made only then, since each client walks the stack to find its logger. */
  public synchronized RdmaBlockStoreClient client() {
    if (client == null) {
      client = new RdmaBlockStoreClient(router, tcp, task);
    }
    return client;
  }

  /** The reader or its task has ended: cancels its fetches. */
  @Override
  public synchronized void close() {
    task.end();
    if (client != null) {
      client.close();
    }
  }
}
