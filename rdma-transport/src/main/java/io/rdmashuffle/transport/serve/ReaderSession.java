package io.rdmashuffle.transport.serve;

import io.rdmashuffle.transport.connection.Connection;
import io.rdmashuffle.transport.connection.Fault;
import io.rdmashuffle.transport.connection.Work;
import io.rdmashuffle.transport.memory.Slab;
import io.rdmashuffle.transport.memory.SlabPool;
import io.rdmashuffle.transport.protocol.Handshake;
import io.rdmashuffle.transport.protocol.Message;
import io.rdmashuffle.transport.protocol.Rules;
import io.rdmashuffle.transport.protocol.Slot;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The serving side of one reader's connection. Belongs to the event loop. */
final class ReaderSession implements Connection.Handler {
  /** The reply to a request, from when a thread begins it until it is posted. */
  static final class Reply {
    final Message.Request request;
    final Slab staging;

    /** Negative until it is complete. */
    private int length = -1;

    private Reply(Message.Request request, Slab staging) {
      this.request = request;
      this.staging = staging;
    }
  }

  private final SlabPool staging;
  private final int maxStaged;
  private final int maxThreads;
  private final Consumer<ReaderSession> onWork;
  private final Deque<Message.Request> waiting = new ArrayDeque<>(2);
  private final List<Reply> replies = new ArrayList<>(2);
  private @Nullable Connection connection;
  private boolean immediateData;
  private boolean isClosed;
  private int stagedCount;
  private int busyThreads;
  private long lastRequest = System.nanoTime();

  /** {@code onWork} hears that there may be an answer to start, or a reply to post. */
  ReaderSession(SlabPool staging, int ioThreads, Consumer<ReaderSession> onWork) {
    this.staging = staging;
    this.onWork = onWork;
    // One reader must leave buffers and threads for the others.
    maxStaged = Math.max(1, Math.min(Message.MAX_OUTSTANDING, staging.size() / 3));
    maxThreads = Math.max(1, ioThreads / 2);
  }

  @Override
  public void onOpen(Connection opened, Handshake.Terms terms) {
    connection = opened;
    immediateData = terms.immediateData();
  }

  @Override
  public void onMessage(Message message) throws ProtocolException {
    if (!(message instanceof Message.Request request)) {
      throw new ProtocolException("a reader sent a reply");
    }
    Rules.check(
        request.slot().sizeBytes() <= staging.slabBytes(),
        "a reader asked for more than was agreed");
    Rules.check(unanswered() < Message.MAX_OUTSTANDING, "a reader sent too many requests");
    lastRequest = System.nanoTime();
    waiting.add(request);
    onWork.accept(this);
  }

  private int unanswered() {
    return waiting.size() + replies.size();
  }

  /**
   * The next reply for a thread to fill, if any may start. A stream gets only half of the session's
   * threads, so that a slow file leaves some for the others.
   */
  @Nullable Reply startAnswer() {
    if (stagedCount >= maxStaged || busyThreads >= maxThreads) {
      return null;
    }
    for (Message.Request request : waiting) {
      if (unfinished(request.stream(), replies.size()) < Math.max(1, maxThreads / 2)) {
        Slab buffer = staging.take(0);
        if (buffer == null) {
          return null;
        }
        waiting.remove(request);
        stagedCount++;
        busyThreads++;
        Reply reply = new Reply(request, buffer);
        replies.add(reply);
        return reply;
      }
    }
    return null;
  }

  /** How many of that stream's replies, among so many of the oldest, are not complete. */
  private int unfinished(int stream, int oldest) {
    int count = 0;
    for (int i = 0; i < oldest; i++) {
      count += replies.get(i).request.stream() == stream && replies.get(i).length < 0 ? 1 : 0;
    }
    return count;
  }

  void onAnswered(Reply reply, int length) {
    busyThreads--;
    reply.length = length;
    if (connection == null) {
      reply.staging.release();
    } else {
      onWork.accept(this);
    }
  }

  /** Readers rely on a stream's replies coming in the order of its requests. */
  void postReplies() {
    for (int i = 0; connection != null && i < replies.size() && connection.room() >= 2; i++) {
      if (unfinished(replies.get(i).request.stream(), i + 1) == 0) {
        post(connection, replies.remove(i--));
      }
    }
  }

  private void post(Connection open, Reply reply) {
    Slot slot = reply.request.slot();
    open.write(
        reply.staging, reply.length, slot, immediateData, new Posted(reply.staging, immediateData));
    if (!immediateData) {
      new Message.Written(slot.tag(), reply.length)
          .encode(reply.staging.view(reply.length, Message.Written.BYTES));
      open.send(
          reply.staging, reply.length, Message.Written.BYTES, new Posted(reply.staging, true));
    }
  }

  boolean isClosed() {
    return isClosed;
  }

  boolean hasWork() {
    return !waiting.isEmpty() || replies.size() > busyThreads;
  }

  boolean isIdleFor(long nanos) {
    return unanswered() == 0 && System.nanoTime() - lastRequest > nanos;
  }

  void close(Fault fault) {
    if (connection != null) {
      connection.close(fault);
    }
  }

  @Override
  public boolean awaitsReply() {
    return false;
  }

  @Override
  public void onClosed(Fault fault) {
    connection = null;
    isClosed = true;
    waiting.clear();
    replies.stream().filter(reply -> reply.length >= 0).forEach(reply -> reply.staging.release());
    replies.clear();
  }

  @Override
  public void onReleased() {}

  /** A work request of a reply. The reply's last one gives the staging buffer back. */
  private final class Posted implements Work {
    private final Slab staging;
    private final boolean last;

    Posted(Slab staging, boolean last) {
      this.staging = staging;
      this.last = last;
    }

    @Override
    public void completed() {
      if (last) {
        stagedCount--;
        staging.release();
      }
    }

    @Override
    public void abandoned() {
      completed();
    }
  }
}
