package io.rdmashuffle.doctor;

import io.rdmashuffle.doctor.estimate.EstimateCommand;
import io.rdmashuffle.transport.api.Version;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.TypeConversionException;

/** The jar's main class: parses the command line, and runs the command that it names. */
@Command(
    name = "java -jar rdma-shuffle-spark.jar",
    subcommands = {DoctorCommand.class, EstimateCommand.class})
public final class Doctor {
  private Doctor() {}

  /** Exits with the status that the usage text gives. */
  @SuppressWarnings("DefaultCharset") // The writers take the charset of the streams.
  public static void main(String[] arguments) {
    int status =
        run(
            List.of(arguments),
            new PrintWriter(System.out, true),
            new PrintWriter(System.err, true));
    // YARN takes any exit of a driver in the cluster for a failure.
    if (status != 0) {
      System.exit(status);
    }
  }

  static int run(List<String> arguments, PrintWriter out, PrintWriter err) {
    CommandLine commandLine = commandLine().setOut(out).setErr(err);
    // Help wins even over a line that does not parse.
    if (arguments.contains("--help") || arguments.contains("-h")) {
      printUsage(commandLine, out);
      return CommandLine.ExitCode.OK;
    }
    if (arguments.contains("--version")) {
      out.println("RDMA Shuffle " + Version.NUMBER);
      return CommandLine.ExitCode.OK;
    }
    return commandLine
        .setParameterExceptionHandler(
            (mistake, words) -> {
              err.printf("%s%n%n", mistake.getMessage());
              printUsage(commandLine, err);
              return CommandLine.ExitCode.USAGE;
            })
        .execute(arguments.toArray(String[]::new));
  }

  /** Set to accept every form that has been released. */
  static CommandLine commandLine() {
    return new CommandLine(new Doctor())
        .setExpandAtFiles(false)
        .setOverwrittenOptionsAllowed(true)
        .setAllowOptionsAsOptionParameters(true)
        .registerConverter(String.class, Doctor::value)
        .registerConverter(Path.class, text -> Path.of(value(text)));
  }

  /** An unset shell variable leaves an option with nothing, or with the next option. */
  private static String value(String text) {
    if (text.isEmpty() || text.startsWith("--")) {
      throw new TypeConversionException("it needs a value, but got '" + text + "'");
    }
    return text;
  }

  private static void printUsage(CommandLine commandLine, PrintWriter to) {
    commandLine.getSubcommands().values().forEach(command -> command.usage(to, Ansi.OFF));
  }
}
