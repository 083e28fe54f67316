package io.rdmashuffle.spark.discovery;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.spark.messages.Message;
import io.rdmashuffle.spark.messages.Recipient;
import io.rdmashuffle.transport.api.Endpoint;
import io.rdmashuffle.transport.api.Status;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The driver's list of which executor listens where. For any thread. */
public final class ExecutorRegistry implements Recipient {
  public static final int SALT_BYTES = 32;

  /** A reader that has missed more departures than this gets the whole list. */
  static final int MAX_DEPARTURES = 1024;

  private record Entry(String executorId, @Nullable Endpoint endpoint) {}

  private final byte[] salt = new byte[SALT_BYTES];
  private final BiConsumer<String, String> onFailedStart;
  private final NavigableMap<Long, Entry> entriesByVersion = new TreeMap<>();
  private final Map<String, Long> versionByExecutor = new HashMap<>();
  private final NavigableMap<Long, String> departuresByVersion = new TreeMap<>();
  private long lastForgottenDeparture;
  private long version;

  /**
   * {@code onFailedStart} gets the id and the explanation of an executor that began without RDMA.
   */
  public ExecutorRegistry(BiConsumer<String, String> onFailedStart) {
    this.onFailedStart = onFailedStart;
    new SecureRandom().nextBytes(salt);
  }

  @Override
  public synchronized Message ask(Message message) {
    if (message instanceof Message.Join) {
      return new Message.Salt(salt.clone());
    }
    if (message instanceof Message.Publish publish) {
      publish(publish.executorId(), publish.status());
      return new Message.Done();
    }
    return changesSince(((Message.AskChanges) message).version());
  }

  public synchronized Set<String> executorIds() {
    return new HashSet<>(versionByExecutor.keySet());
  }

  public synchronized void remove(String executorId) {
    unlist(executorId);
    departuresByVersion.put(++version, executorId);
    if (departuresByVersion.size() > MAX_DEPARTURES) {
      lastForgottenDeparture = requireNonNull(departuresByVersion.pollFirstEntry()).getKey();
    }
  }

  /** Says whether it was listed. */
  private boolean unlist(String executorId) {
    Long listed = versionByExecutor.remove(executorId);
    return listed != null && entriesByVersion.remove(listed) != null;
  }

  private void publish(String executorId, Status status) {
    // An executor starts in the background, so its news can cross its removal.
    if (!departuresByVersion.containsValue(executorId)) {
      if (!unlist(executorId) && status instanceof Status.Down down) {
        onFailedStart.accept(executorId, down.explanation());
      }
      entriesByVersion.put(
          ++version, new Entry(executorId, status instanceof Status.Up up ? up.endpoint() : null));
      versionByExecutor.put(executorId, version);
    }
  }

  private Message.Changes changesSince(long known) {
    boolean whole = known == 0 || known < lastForgottenDeparture;
    Map<String, @Nullable Endpoint> listed = new HashMap<>();
    entriesByVersion
        .tailMap(whole ? 0 : known, false)
        .values()
        .forEach(entry -> listed.put(entry.executorId, entry.endpoint));
    return new Message.Changes(
        version,
        listed,
        whole,
        whole ? List.of() : List.copyOf(departuresByVersion.tailMap(known, false).values()));
  }
}
