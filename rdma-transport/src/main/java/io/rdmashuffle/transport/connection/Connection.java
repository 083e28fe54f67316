package io.rdmashuffle.transport.connection;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.memory.Slab;
import io.rdmashuffle.transport.protocol.Handshake;
import io.rdmashuffle.transport.protocol.Message;
import io.rdmashuffle.transport.protocol.Slot;
import io.rdmashuffle.transport.verbs.CmId;
import io.rdmashuffle.transport.verbs.QueuePair;
import io.rdmashuffle.transport.verbs.VerbsException;
import io.rdmashuffle.transport.verbs.WorkRequests;
import io.rdmashuffle.transport.verbs.WorkRequests.Opcode;
import java.net.ProtocolException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One reliable connection, and the work posted on it. */
public final class Connection {
  /**
   * The user of one connection. It is called from the top of the event loop, never from inside its
   * own calls. A ProtocolException closes that connection alone.
   */
  public interface Handler {
    void onOpen(Connection connection, Handshake.Terms terms);

    void onMessage(Message message) throws ProtocolException;

    /** Whether the peer owes us something, so that its silence counts towards a deadline. */
    boolean awaitsReply();

    /** No more will be posted or received, but the device may still touch our buffers. */
    void onClosed(Fault fault);

    /** The QP is destroyed, so nothing can write to our buffers any more. */
    void onReleased();
  }

  final CmId id;
  final Handler handler;

  /** Part of every wr_id, since completions can outlive their QP and QP numbers are reused. */
  final int serial;

  @Nullable QueuePair queuePair;
  Completions.@Nullable Queue completions;
  @Nullable Fault fault;
  boolean open;

  /** On iWARP, from the connect until its outcome. Any call that would end it waits for that. */
  boolean cannotBeEnded;

  private final Chain chain;
  private final Consumer<WorkRequests> poster = this::postChain;
  private final Consumer<Connection> onClosing;
  private final Ticks ticks;
  private final @Nullable Work[] posted;
  private long postedCount;
  private long completedCount;
  private long stalledTicks;

  Connection(
      Chain chain,
      Consumer<Connection> onClosing,
      Ticks ticks,
      CmId id,
      int serial,
      int depth,
      Handler handler) {
    this.chain = chain;
    this.onClosing = onClosing;
    this.ticks = ticks;
    this.id = id;
    this.serial = serial;
    this.handler = handler;
    this.posted = new Work[depth];
  }

  /** How many more work requests may be posted now. */
  public int room() {
    return open && fault == null
        ? Math.min(posted.length - outstanding(), requireNonNull(completions).placesForSends)
        : 0;
  }

  public void read(
      Slab target, int offset, int length, long remoteAddress, int remoteKey, Work work) {
    post(Opcode.READ, target, offset, length, remoteAddress, remoteKey, 0, work);
  }

  public void send(Slab source, int offset, int length, Work work) {
    post(Opcode.SEND, source, offset, length, 0, 0, 0, work);
  }

  public void write(Slab source, int length, Slot slot, boolean withImmediate, Work work) {
    Opcode opcode = withImmediate ? Opcode.WRITE_WITH_IMMEDIATE : Opcode.WRITE;
    post(opcode, source, 0, length, slot.address(), slot.key(), slot.tag(), work);
  }

  /** For how many ticks it has waited on the peer without any progress. */
  public long stalledTicks() {
    return stalledTicks;
  }

  public boolean isClosed() {
    return fault != null;
  }

  /** The first fault is the cause; later ones are its effects. */
  public void close(Fault cause) {
    if (fault == null) {
      fault = cause;
      onClosing.accept(this);
    }
  }

  private void post(
      Opcode opcode,
      Slab local,
      int offset,
      int length,
      long remoteAddress,
      int remoteKey,
      int immediate,
      Work work) {
    posted[(int) (postedCount % posted.length)] = work;
    long workId = (long) serial << 32 | (postedCount++ & 0xffffffffL);
    requireNonNull(completions).placesForSends--;
    chain
        .extend(poster, opcode, length)
        .append(
            workId, opcode, local.region(), offset, length, remoteAddress, remoteKey, immediate);
  }

  private void postChain(WorkRequests requests) {
    try {
      requests.postChain(requireNonNull(queuePair));
    } catch (VerbsException e) {
      close(Fault.of(FallbackReason.CONNECTION_LOST, e));
    }
  }

  int sendDepth() {
    return posted.length;
  }

  int outstanding() {
    return (int) (postedCount - completedCount);
  }

  /** A queue completes in order, so one completion also stands for the unsignalled before it. */
  void completeThrough(int sequence) throws ProtocolException {
    madeProgress();
    while (outstanding() > 0 && sequence - (int) completedCount >= 0) {
      takeOldest().completed();
    }
  }

  void refuse(int sequence) {
    int ahead = sequence - (int) completedCount;
    if (ahead >= 0 && ahead < outstanding()) {
      requireNonNull(posted[(int) ((completedCount + ahead) % posted.length)]).refused();
    }
  }

  void abandonWork() {
    while (outstanding() > 0) {
      takeOldest().abandoned();
    }
  }

  private Work takeOldest() {
    int index = (int) (completedCount++ % posted.length);
    Work work = requireNonNull(posted[index]);
    posted[index] = null;
    requireNonNull(completions).placesForSends++;
    return work;
  }

  void madeProgress() {
    stalledTicks = 0;
  }

  void checkDeadline() {
    stalledTicks = waitsOnFabric() || handler.awaitsReply() ? stalledTicks + 1 : 0;
    if (stalledTicks > (open ? ticks.readTicks() : ticks.connectTicks())) {
      timeOut(stalledTicks);
    }
  }

  /** Closes it because the peer has given nothing for that long. */
  public void timeOut(long waitedTicks) {
    stalledTicks = waitedTicks;
    close(
        new Fault(
            waitsOnFabric() ? Fault.Blame.SILENCE : Fault.Blame.CONNECTION,
            FallbackReason.TIMEOUT,
            open ? ticks.readExplanation() : ticks.connectExplanation()));
  }

  private boolean waitsOnFabric() {
    return !open || outstanding() > 0;
  }
}
