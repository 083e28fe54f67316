package io.rdmashuffle.doctor.logs;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import io.rdmashuffle.doctor.logs.EventLog.Source;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.commons.io.input.ProxyInputStream;

/** Streams a file's events. */
public final class LogReader {
  /** A query's plan nests twice for each operator. */
  private static final JsonFactory JSON =
      new JsonFactoryBuilder()
          .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(100_000).build())
          .build();

  private LogReader() {}

  /** The first such event before any damage, or else an empty one. */
  static Event find(Source file, Predicate<Event> isWanted) {
    try (InputStream stored = Files.newInputStream(file.path());
        JsonParser json = JSON.createParser(Codecs.decode(stored))) {
      while (json.nextToken() != null) {
        Event event = Event.read(json);
        if (isWanted.test(event)) {
          return event;
        }
      }
    } catch (IOException | RuntimeException e) {
      // Reading the whole file reports it.
    }
    return Event.NONE;
  }

  /** Stops at the first damage, and returns it. */
  public static Optional<Problem> read(Source file, boolean mayBeCutOff, Consumer<Event> onEvent) {
    long line = 0;
    try (Watched stored = new Watched(Files.newInputStream(file.path()))) {
      try (JsonParser json = JSON.createParser(Codecs.decode(stored))) {
        for (line = 1; json.nextToken() != null; line = json.currentLocation().getLineNr() + 1L) {
          line = json.currentTokenLocation().getLineNr();
          onEvent.accept(Event.read(json));
        }
      } catch (IOException | RuntimeException e) {
        // The codecs throw unchecked exceptions for bad bytes.
        if (!mayBeCutOff || !stored.hasEnded) {
          throw e;
        }
      }
      return Optional.empty();
    } catch (IOException | RuntimeException e) {
      String cause = e instanceof JsonProcessingException bad ? bad.getOriginalMessage() : "" + e;
      return Optional.of(
          new Problem(
              file.name(),
              line,
              "it is damaged or no Spark event log, and is left out (" + cause + ")."));
    }
  }

  /** Knows whether its reader has asked for more than there is. */
  private static final class Watched extends ProxyInputStream {
    boolean hasEnded;

    Watched(InputStream source) {
      super(source);
    }

    @Override
    protected void afterRead(int count) {
      hasEnded |= count < 0;
    }
  }
}
