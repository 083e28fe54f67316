package io.rdmashuffle.transport.protocol;

import static io.rdmashuffle.transport.protocol.Refusal.MAGIC;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * Proves the application's secret, both ways, inside the CM's private data.
 *
 * <pre>
 * request  magic:4 minVersion:1 maxVersion:1 capabilities:2 application:8 client:8 counter:8 mac:24
 * accept   magic:4 version:1    zero:1       capabilities:2 maxReplyBytes:4                  mac:24
 * </pre>
 *
 * The request's MAC covers the server's incarnation and the request; the accept's covers the whole
 * request and the accept. Both are HMAC-SHA256, cut short. For one thread.
 */
public final class Handshake {
  private static final int VERSION = 2;
  private static final int CAN_USE_IMMEDIATE = 1;
  private static final int MAC_BYTES = 24;

  /** More than a client has connects under way, which may arrive in any order. */
  private static final int COUNTERS_KEPT = 64;

  private static final int REQUEST_BYTES = 32 + MAC_BYTES;
  private static final int ACCEPT_BYTES = 12 + MAC_BYTES;

  /** What two peers settled on. */
  public record Terms(boolean immediateData, int maxReplyBytes) {}

  /** The server's decision. */
  public sealed interface Answer {}

  /** Accept, with these bytes. */
  public record Accepted(Terms terms, byte[] reply) implements Answer {}

  /** Reject. */
  public record Refused(Refusal refusal) implements Answer {}

  private final Mac mac;
  private final long application;
  private final long incarnation;
  private final Terms offer;
  // Only peers that proved the secret get an entry, one for each of their starts.
  private final Map<Long, NavigableSet<Long>> countersByClient = new HashMap<>();
  private long counter;

  public Handshake(String applicationId, byte[] secret, long incarnation, Terms offer) {
    this.incarnation = incarnation;
    this.offer = offer;
    try {
      byte[] name = MessageDigest.getInstance("SHA-256").digest(applicationId.getBytes(UTF_8));
      application = ByteBuffer.wrap(name).getLong();
      mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(name, mac.getAlgorithm()));
      mac.init(new SecretKeySpec(mac.doFinal(secret), mac.getAlgorithm()));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this Java lacks HMAC-SHA256", e);
    }
  }

  public byte[] request(long serverIncarnation) {
    ByteBuffer out = ByteBuffer.allocate(REQUEST_BYTES);
    out.putInt(MAGIC).put((byte) VERSION).put((byte) VERSION).putShort(capabilities(offer));
    out.putLong(application).putLong(incarnation).putLong(++counter);
    return out.put(sign(bytesOf(serverIncarnation), out.array(), REQUEST_BYTES)).array();
  }

  /** The CM pads private data, so only the start of the bytes counts. */
  public Answer answer(byte[] privateData) {
    byte[] request = Arrays.copyOf(privateData, REQUEST_BYTES);
    ByteBuffer in = ByteBuffer.wrap(request);
    if (privateData.length < REQUEST_BYTES || in.getInt() != MAGIC) {
      return new Refused(Refusal.MALFORMED);
    }
    if (Byte.toUnsignedInt(in.get()) > VERSION || Byte.toUnsignedInt(in.get()) < VERSION) {
      return new Refused(Refusal.VERSION);
    }
    Terms terms =
        new Terms(
            (in.getShort() & capabilities(offer) & CAN_USE_IMMEDIATE) != 0, offer.maxReplyBytes());
    if (in.getLong() != application) {
      return new Refused(Refusal.APPLICATION);
    }
    if (!isSigned(bytesOf(incarnation), request, REQUEST_BYTES)) {
      return new Refused(Refusal.SECRET);
    }
    if (!isFresh(in.getLong(), in.getLong())) {
      return new Refused(Refusal.REPLAY);
    }
    ByteBuffer out = ByteBuffer.allocate(ACCEPT_BYTES);
    out.putInt(MAGIC)
        .put((byte) VERSION)
        .put((byte) 0)
        .putShort(capabilities(terms))
        .putInt(terms.maxReplyBytes());
    return new Accepted(terms, out.put(sign(request, out.array(), ACCEPT_BYTES)).array());
  }

  private boolean isFresh(long client, long clientCounter) {
    NavigableSet<Long> latest = countersByClient.computeIfAbsent(client, first -> new TreeSet<>());
    // One that is older than all that are kept may have been seen.
    return latest.add(clientCounter)
        && (latest.size() <= COUNTERS_KEPT || latest.pollFirst() != clientCounter);
  }

  /** Checks that whoever accepted our request knows the secret too. */
  public Terms verify(byte[] request, byte[] reply) throws ProtocolException {
    if (reply.length < ACCEPT_BYTES || !isSigned(request, reply, ACCEPT_BYTES)) {
      throw new ProtocolException("the peer accepted without proving the secret");
    }
    ByteBuffer in = ByteBuffer.wrap(reply);
    Terms terms = new Terms((in.getShort(6) & CAN_USE_IMMEDIATE) != 0, in.getInt(8));
    if (in.get(4) != VERSION || terms.maxReplyBytes() < Slot.MIN_BYTES) {
      throw new ProtocolException("the peer accepted on terms that were not offered");
    }
    return terms;
  }

  private boolean isSigned(byte[] context, byte[] message, int length) {
    return MessageDigest.isEqual(
        sign(context, message, length), Arrays.copyOfRange(message, length - MAC_BYTES, length));
  }

  private byte[] sign(byte[] context, byte[] message, int length) {
    mac.update(context);
    mac.update(message, 0, length - MAC_BYTES);
    return Arrays.copyOf(mac.doFinal(), MAC_BYTES);
  }

  private static short capabilities(Terms terms) {
    return (short) (terms.immediateData() ? CAN_USE_IMMEDIATE : 0);
  }

  private static byte[] bytesOf(long value) {
    return ByteBuffer.allocate(Long.BYTES).putLong(value).array();
  }
}
