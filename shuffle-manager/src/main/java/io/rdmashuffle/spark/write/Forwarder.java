package io.rdmashuffle.spark.write;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Objects;

/** A stream that hands each write to a function. */
final class Forwarder extends OutputStream {
  interface Target {
    void write(byte[] bytes, int offset, int length) throws IOException;
  }

  private final Target target;

  Forwarder(Target target) {
    this.target = target;
  }

  @Override
  public void write(int value) throws IOException {
    target.write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    target.write(bytes, Objects.checkFromIndexSize(offset, length, bytes.length), length);
  }
}
