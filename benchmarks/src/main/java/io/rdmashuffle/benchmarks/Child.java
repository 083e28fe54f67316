package io.rdmashuffle.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmashuffle.transport.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** A process that answers a line with a line, and ends when its input does. */
final class Child implements Closeable {
  private static final String ENDED = "\n";
  private static final long PATIENCE_MINUTES = 10;

  private final String name;
  private final Process process;
  private final BlockingQueue<String> lines = new LinkedBlockingQueue<>();

  Child(String... command) throws IOException {
    name = command[0];
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    Threads.named("child")
        .newThread(
            () -> {
              try {
                process.inputReader(UTF_8).lines().forEach(lines::add);
              } finally {
                lines.add(ENDED);
              }
            })
        .start();
  }

  String ask(String line) throws IOException, InterruptedException {
    process.outputWriter(UTF_8).append(line).append('\n').flush();
    return nextLine();
  }

  /** Skips what comes before, such as a login's banner. */
  String lineMatching(String pattern) throws IOException, InterruptedException {
    String line;
    do {
      line = nextLine().strip();
    } while (!line.matches(pattern));
    return line;
  }

  String nextLine() throws IOException, InterruptedException {
    String line = lines.poll(PATIENCE_MINUTES, TimeUnit.MINUTES);
    if (line == null || line.equals(ENDED)) {
      throw new IOException(
          name + (line == null ? " stopped answering" : " ended early; see its message above"));
    }
    return line;
  }

  @Override
  public void close() throws IOException {
    process.getOutputStream().close();
    process.onExit().completeOnTimeout(process, 1, TimeUnit.MINUTES).join().destroy();
  }
}
