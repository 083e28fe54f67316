package io.rdmashuffle.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** Runs other programs. */
public final class Commands {
  private Commands() {}

  /** Returns what it printed, and fails unless it succeeded. */
  public static String run(String... command) {
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      process.getOutputStream().close();
      try (InputStream printed = process.getInputStream()) {
        String output = new String(printed.readAllBytes(), UTF_8);
        assertThat(process.onExit().join().exitValue())
            .as("%s printed:%n%s", List.of(command), output)
            .isZero();
        return output;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static void signal(String name, long pid) {
    run("/bin/kill", "-" + name, Long.toString(pid));
  }

  /** Starts a class of this JVM's class path in a JVM of its own. */
  public static Process startJava(Class<?> main, String... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path")));
    command.addAll(List.of(Checkout.NATIVE_ACCESS.split(" ")));
    command.add(main.getName());
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
  }
}
