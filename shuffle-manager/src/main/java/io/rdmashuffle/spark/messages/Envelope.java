package io.rdmashuffle.spark.messages;

import io.rdmashuffle.transport.api.Version;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.StreamCorruptedException;

/**
 * A message as bytes, because Spark's RPC threads can't load classes from {@code --jars}. It is
 * Java's serialization of the sender's release, and then of the message.
 */
public final class Envelope {
  private static final ObjectInputFilter ALLOWED =
      ObjectInputFilter.Config.createFilter(
          "io.rdmashuffle.**;java.lang.*;java.net.*;java.util.*;!*");

  private Envelope() {}

  public static byte[] seal(Message message) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeUTF(Version.NUMBER);
      out.writeObject(message);
    }
    return bytes.toByteArray();
  }

  public static Message open(byte[] bytes) throws IOException {
    try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
      in.setObjectInputFilter(ALLOWED);
      String release = in.readUTF();
      if (!release.equals(Version.NUMBER)) {
        throw new IOException(mismatch(release));
      }
      return (Message) in.readObject();
    } catch (EOFException | StreamCorruptedException | ClassNotFoundException e) {
      throw new IOException(mismatch("another"), e);
    }
  }

  private static String mismatch(String release) {
    return "the driver runs RDMA Shuffle %s, and this executor %s. Give an application one release, by shipping the jar with the job"
        .formatted(Version.NUMBER, release);
  }
}
