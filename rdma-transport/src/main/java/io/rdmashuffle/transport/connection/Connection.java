package io.rdmashuffle.transport.connection;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.transport.api.Counter;
import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.memory.Slab;
import io.rdmashuffle.transport.protocol.Slot;
import io.rdmashuffle.transport.verbs.CmId;
import io.rdmashuffle.transport.verbs.QueuePair;
import io.rdmashuffle.transport.verbs.WorkRequests.Opcode;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/** One reliable connection, and the work posted on it. */
public final class Connection {
  final CmId id;
  final ConnectionHandler handler;

  /** Part of every wr_id, since completions can outlive their QP and QP numbers are reused. */
  final int serial;

  @Nullable QueuePair queuePair;
  @Nullable Fault fault;
  boolean open;

  /** On iWARP, from the connect until its outcome. Any call that would end it waits for that. */
  boolean cannotBeEnded;

  private final Connections owner;
  private final Ticks ticks;
  private final @Nullable Work[] posted;
  private long postedCount;
  private long completedCount;
  private long stalledTicks;

  Connection(
      Connections owner, Ticks ticks, CmId id, int serial, int depth, ConnectionHandler handler) {
    this.owner = owner;
    this.ticks = ticks;
    this.id = id;
    this.serial = serial;
    this.handler = handler;
    this.posted = new Work[depth];
  }

  /** How many more work requests may be posted now. */
  public int room() {
    return open && fault == null ? Math.min(posted.length - outstanding(), owner.sendCredits()) : 0;
  }

  public void read(
      Slab target, int offset, int length, long remoteAddress, int remoteKey, Work work) {
    post(Opcode.READ, target, offset, length, remoteAddress, remoteKey, 0, work);
  }

  public void send(Slab source, int offset, int length, Work work) {
    owner.counters.add(Counter.CONTROL_MESSAGES, 1);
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
      owner.onClosing(this);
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
    owner
        .chainFor(this, length)
        .append(
            workId, opcode, local.region(), offset, length, remoteAddress, remoteKey, immediate);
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
    owner.returnCredit();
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
