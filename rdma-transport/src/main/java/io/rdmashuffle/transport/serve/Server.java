package io.rdmashuffle.transport.serve;

import io.rdmashuffle.transport.api.FallbackReason;
import io.rdmashuffle.transport.api.Host;
import io.rdmashuffle.transport.api.Incidents;
import io.rdmashuffle.transport.api.MapOutputStore;
import io.rdmashuffle.transport.api.Settings;
import io.rdmashuffle.transport.connection.Connection;
import io.rdmashuffle.transport.connection.Fault;
import io.rdmashuffle.transport.connection.Mailbox;
import io.rdmashuffle.transport.connection.Role;
import io.rdmashuffle.transport.files.OpenOutputs;
import io.rdmashuffle.transport.memory.ExposedShuffle;
import io.rdmashuffle.transport.memory.ExposedShuffles;
import io.rdmashuffle.transport.memory.Slab;
import io.rdmashuffle.transport.memory.SlabPool;
import io.rdmashuffle.transport.protocol.Message;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;

/** Exposes map outputs, and shares the staging buffers and I/O threads fairly among readers. */
public final class Server implements Role, AutoCloseable {
  private final SlabPool staging;
  private final int ioThreads;
  private final Set<ReaderSession> sessions = new HashSet<>();

  /** Sessions with work, in the order of their turns. */
  private final Set<ReaderSession> ready = new LinkedHashSet<>();

  private final Host host;
  private final Mailbox mailbox;
  private final DiskThreads io;
  private final Incidents incidents;
  private final ExposedShuffles shuffles;
  private final OpenOutputs outputs = new OpenOutputs();
  private final Responder responder;
  private final List<Runnable> answers = new ArrayList<>();
  private long lastSweep = System.nanoTime();

  public Server(
      Settings settings,
      Host host,
      Mailbox mailbox,
      Executor io,
      SlabPool staging,
      ExposedShuffles shuffles,
      MapOutputStore store,
      Incidents incidents) {
    this.host = host;
    this.mailbox = mailbox;
    this.io = new DiskThreads(io, settings, incidents);
    this.incidents = incidents;
    this.staging = staging;
    this.shuffles = shuffles;
    responder = new Responder(shuffles, outputs, store, settings.readTimeout(), incidents);
    ioThreads = settings.ioThreads();
  }

  public Connection.Handler newSession() {
    ReaderSession session = new ReaderSession(staging, ioThreads, ready::add);
    sessions.add(session);
    return session;
  }

  /** Registers the output in the background, if it fits. For any thread. */
  public void expose(int shuffleId, long mapId) {
    ExposedShuffle shuffle = shuffles.use(shuffleId);
    io.execute(() -> shuffle.expose(mapId, 0));
  }

  /** For any thread. */
  public void remove(int shuffleId) {
    shuffles.remove(shuffleId);
    outputs.forget(shuffleId);
  }

  @Override
  public void pump() {
    boolean started = !ready.isEmpty();
    while (started) {
      started = false;
      for (ReaderSession session : List.copyOf(ready)) {
        session.postReplies();
        ReaderSession.Reply reply = session.startAnswer();
        boolean hadTurn = reply != null;
        if (reply != null) {
          answer(session, reply);
        }
        if (hadTurn || !session.hasWork()) {
          ready.remove(session);
        }
        if (session.hasWork()) {
          ready.add(session);
        }
        started |= hadTurn;
      }
    }
    if (!answers.isEmpty()) {
      io.executeAll(List.copyOf(answers));
      answers.clear();
    }
  }

  private void answer(ReaderSession session, ReaderSession.Reply reply) {
    Message.Request request = reply.request;
    Slab buffer = reply.staging;
    // Queued behind a stalled disk, a request would only time out. Answered now, it goes to TCP.
    boolean stuck = io.areAllStuck();
    if (stuck) {
      incidents.report(
          "Readers of unpinned output use TCP",
          new IOException("every I/O thread is waiting for a disk"));
    }
    Executor thread = stuck ? Runnable::run : answers::add;
    thread.execute(
        () -> {
          ByteBuffer out = buffer.view(0, request.slot().sizeBytes());
          try {
            if (stuck) {
              responder.respondWithoutDisk(request, out);
            } else {
              responder.respond(request, out);
            }
          } catch (RuntimeException | Error e) {
            incidents.report("Can't answer a reader, so its connection is closed", e);
            mailbox.offer(
                () ->
                    session.close(
                        new Fault(
                            Fault.Blame.CONNECTION, FallbackReason.NOT_SERVED, e.toString())));
            out.position(0);
          } finally {
            if (!mailbox.offer(() -> session.onAnswered(reply, out.position()))) {
              buffer.release();
            }
          }
        });
  }

  @Override
  public void tick() {
    sessions.removeIf(ReaderSession::isClosed);
    long leaseNanos = host.lease().toNanos();
    if (sessions.size() > host.idleConnectionBound()) {
      // Live readers close idle connections sooner than this, so it finds those that have died.
      sessions.stream()
          .filter(session -> session.isIdleFor(host.idleTime().toNanos()))
          .limit(sessions.size() - host.idleConnectionBound())
          .forEach(session -> session.close(Fault.closed("idle")));
    }
    if (System.nanoTime() - lastSweep > leaseNanos / 4) {
      lastSweep = System.nanoTime();
      if (!shuffles.isEmpty()) {
        io.execute(shuffles::sweep);
      }
    }
  }

  @Override
  public void close() {
    outputs.close();
  }
}
