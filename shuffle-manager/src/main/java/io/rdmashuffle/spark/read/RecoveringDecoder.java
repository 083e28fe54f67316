package io.rdmashuffle.spark.read;

import io.rdmashuffle.spark.fetch.RdmaBlock;
import io.rdmashuffle.spark.format.Decoder;
import io.rdmashuffle.spark.format.StoredBytes;
import java.io.IOException;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import org.jspecify.annotations.Nullable;

/**
 * Decodes one block. If it came over RDMA, fails to decode, and differs from its TCP copy, this
 * goes on from the copy, so that the task need not fail. Other damage is the file's.
 */
final class RecoveringDecoder {
  private final ReaderContext reading;
  private final FetchedBlock block;
  private final ReadBuffer bytes;
  private final Decoder decoder;
  private @Nullable RdmaBlock copyInUse;
  private @Nullable StoredBytes rest;
  private long givenBytes;

  RecoveringDecoder(ReaderContext reading, FetchedBlock block, ReadBuffer bytes, Decoder decoder) {
    this.reading = reading;
    this.block = block;
    this.bytes = bytes;
    this.decoder = decoder;
  }

  /** As {@link Decoder#decode}. */
  int nextWindow() throws IOException {
    if (rest == null) {
      rest = begin();
    }
    int length;
    try {
      length = decoder.decode(rest);
    } catch (IOException damage) {
      rest = recover(damage);
      return nextWindow();
    }
    givenBytes += length;
    return length;
  }

  private StoredBytes begin() {
    try {
      if (block.size() == 0) {
        throw new IOException(
            "Received a zero-size buffer for block %s from %s"
                .formatted(block.address().id(), block.address().server()));
      }
      RdmaBlock viaRdma = block.viaRdma();
      // Not every frame has a checksum that would show the damage.
      if (viaRdma != null && viaRdma.isSuspect() && viaRdma.differsFromTcpCopy()) {
        copyInUse = viaRdma;
      }
      return fromStart();
    } catch (IOException e) {
      throw reading.fetchFailed(block.address(), e.getMessage(), e);
    }
  }

  private StoredBytes fromStart() throws IOException {
    decoder.reset();
    return copyInUse == null ? block.read(bytes) : bytes.of(copyInUse.tcpCopy());
  }

  /** Returns the copy, read up to where the damage began. */
  private StoredBytes recover(IOException damage) throws IOException {
    RdmaBlock viaRdma = block.viaRdma();
    StoredBytes copy;
    boolean gaveRightBytes;
    try {
      if (viaRdma == null || copyInUse != null || !viaRdma.differsFromTcpCopy()) {
        throw damage;
      }
      long given = sumOfGiven(fromStart());
      copyInUse = viaRdma;
      copy = fromStart();
      gaveRightBytes = sumOfGiven(copy) == given;
    } catch (IOException e) {
      reading.stopIfInterrupted();
      if (!reading.settings().detectsDamage()) {
        throw e;
      }
      throw reading.fetchFailed(
          block.address(),
          reading.settings().hasChecksums()
              ? Diagnosis.of(reading, block.address(), this::fromStart)
              : e.getMessage(),
          e);
    }
    if (!gaveRightBytes) {
      throw new IOException("RDMA had changed records that this task has already used", damage);
    }
    return copy;
  }

  /** Decodes what has been given out once more. Returns its sum, or -1 if it ends elsewhere. */
  private long sumOfGiven(StoredBytes stored) throws IOException {
    Checksum sum = new CRC32C();
    for (long left = givenBytes; left != 0; ) {
      int length = decoder.decode(stored);
      if (length == 0 || length > left) {
        return -1;
      }
      sum.update(decoder.window(), 0, length);
      left -= length;
    }
    return sum.getValue();
  }

  /** Null if its bytes are not RDMA's. */
  @Nullable RdmaBlock viaRdma() {
    return copyInUse == null ? block.viaRdma() : null;
  }

  void release() {
    block.release();
  }
}
