package io.rdmashuffle.doctor.estimate;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;

/** Streams a log's events. */
final class LogReader {
  /** A query's plan nests twice for each operator. */
  private static final JsonFactory JSON =
      new JsonFactoryBuilder()
          .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(100_000).build())
          .build();

  private LogReader() {}

  /** Stops at the first damage, and returns it. */
  static Optional<Problem> read(EventLog log, Consumer<Event> onEvent) {
    for (Path part : log.parts()) {
      boolean mayBeCutOff = log.isOpen() && part.equals(log.parts().get(log.parts().size() - 1));
      Optional<Problem> problem = read(part, mayBeCutOff, onEvent);
      if (problem.isPresent()) {
        return problem;
      }
    }
    return Optional.empty();
  }

  private static Optional<Problem> read(Path file, boolean mayBeCutOff, Consumer<Event> onEvent) {
    long line = 0;
    try (InputStream stored = new BufferedInputStream(Files.newInputStream(file))) {
      Watched watched = new Watched(stored);
      try (JsonParser json =
          JSON.createParser(Codecs.decode(String.valueOf(file.getFileName()), watched))) {
        for (line = 1; json.nextToken() != null; line = json.currentLocation().getLineNr() + 1L) {
          line = json.currentTokenLocation().getLineNr();
          onEvent.accept(Event.read(json));
        }
      } catch (IOException | RuntimeException e) {
        // The codecs throw unchecked exceptions for bad bytes.
        if (!mayBeCutOff || !watched.hasEnded) {
          throw e;
        }
      }
      return Optional.empty();
    } catch (IOException | RuntimeException e) {
      String cause = e instanceof JsonProcessingException bad ? bad.getOriginalMessage() : "" + e;
      return Optional.of(
          new Problem(
              EventLog.nameOf(file),
              line,
              "it is damaged or no Spark event log, and is left out (" + cause + ")."));
    }
  }

  /** Knows whether its reader has asked for more than there is. */
  private static final class Watched extends InputStream {
    private final InputStream source;
    boolean hasEnded;

    Watched(InputStream source) {
      this.source = source;
    }

    @Override
    public int read() throws IOException {
      return noted(source.read());
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      return noted(source.read(target, offset, length));
    }

    private int noted(int result) {
      hasEnded |= result < 0;
      return result;
    }
  }
}
