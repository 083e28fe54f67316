package io.rdmashuffle.spark.read;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.SimpleDownloadFile;
import org.apache.spark.network.util.TransportConf;
import org.apache.spark.storage.DiskBlockManager;

/** The temporary files of one reader's blocks that are too large for memory. For any thread. */
final class Downloads implements DownloadFileManager, AutoCloseable {
  private final DiskBlockManager disks;
  private final List<DownloadFile> files = new ArrayList<>();
  private boolean isClosed;

  Downloads(DiskBlockManager disks) {
    this.disks = disks;
  }

  @Override
  public DownloadFile createTempFile(TransportConf conf) {
    return new SimpleDownloadFile(disks.createTempLocalBlock()._2(), conf);
  }

  /** If this refuses, the caller deletes the file. */
  @Override
  public synchronized boolean registerTempFileToClean(DownloadFile file) {
    return !isClosed && files.add(file);
  }

  @Override
  public synchronized void close() {
    isClosed = true;
    files.forEach(DownloadFile::delete);
    files.clear();
  }
}
