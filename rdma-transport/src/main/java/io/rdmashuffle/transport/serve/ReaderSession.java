package io.rdmashuffle.transport.serve;

import io.rdmashuffle.transport.connection.Connection;
import io.rdmashuffle.transport.connection.ConnectionHandler;
import io.rdmashuffle.transport.connection.Fault;
import io.rdmashuffle.transport.connection.Work;
import io.rdmashuffle.transport.memory.Slab;
import io.rdmashuffle.transport.protocol.Handshake;
import io.rdmashuffle.transport.protocol.Message;
import io.rdmashuffle.transport.protocol.Slot;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The serving side of one reader's connection. Belongs to the event loop. */
final class ReaderSession implements ConnectionHandler {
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

  private final Server server;
  private final Deque<Message.Request> waiting = new ArrayDeque<>(2);
  private final List<Reply> replies = new ArrayList<>(2);
  private @Nullable Connection connection;
  private boolean immediateData;
  private int stagedCount;
  private int busyThreads;
  private long lastRequest = System.nanoTime();

  ReaderSession(Server server) {
    this.server = server;
  }

  @Override
  public void onOpen(Connection opened, Handshake.Terms terms) {
    connection = opened;
    immediateData = terms.immediateData();
    server.sessions.add(this);
  }

  @Override
  public void onMessage(Message message) throws ProtocolException {
    if (!(message instanceof Message.Request request)) {
      throw new ProtocolException("a reader sent a reply");
    }
    Message.check(
        request.slot().sizeBytes() <= server.staging.slabBytes(),
        "a reader asked for more than was agreed");
    Message.check(unanswered() < Message.MAX_OUTSTANDING, "a reader sent too many requests");
    lastRequest = System.nanoTime();
    waiting.add(request);
    server.ready.add(this);
  }

  private int unanswered() {
    return waiting.size() + replies.size();
  }

  /**
   * Starts at most one answer, and says whether it did. A stream gets only half of the session's
   * threads, so that a slow file leaves some for the others.
   */
  boolean startAnswer() {
    if (stagedCount >= server.stagingPerSession || busyThreads >= server.threadsPerSession) {
      return false;
    }
    for (Message.Request request : waiting) {
      if (unfinished(request.stream(), replies.size())
          < Math.max(1, server.threadsPerSession / 2)) {
        Slab staging = server.staging.take(0);
        if (staging == null) {
          return false;
        }
        waiting.remove(request);
        stagedCount++;
        busyThreads++;
        Reply reply = new Reply(request, staging);
        replies.add(reply);
        server.answer(this, reply);
        return true;
      }
    }
    return false;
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
      server.ready.add(this);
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
    server.sessions.remove(this);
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
