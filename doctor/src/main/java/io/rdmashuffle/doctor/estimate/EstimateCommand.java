package io.rdmashuffle.doctor.estimate;

import io.rdmashuffle.doctor.logs.LogFinder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Internal: says what the plugin could save the applications that wrote some event logs. */
@Command(
    name = "estimate",
    sortOptions = false,
    abbreviateSynopsis = true,
    description =
        "%nReads Spark event logs, and says how much of their time RDMA Shuffle could save. Given"
            + " runs of a job with and without it, it compares them. It needs neither Spark nor a"
            + " card.%n",
    footer = "%nExit status: 0 if all were read, 1 if any was left out, 2 for a bad command line.")
public final class EstimateCommand implements Callable<Integer> {
  private static final int MAX_TOP = 100_000;

  @Spec CommandSpec spec = CommandSpec.create();

  @Parameters(
      arity = "1..*",
      paramLabel = "LOG",
      description = "an event log, a folder of them, or a zip or tar archive")
  List<Path> logs = new ArrayList<>();

  @Option(
      names = "--top",
      paramLabel = "N",
      description = "how many applications and stages to list (default: ${DEFAULT-VALUE})")
  int top = 10;

  @Option(names = "--json", arity = "0", description = "print JSON")
  boolean json;

  EstimateCommand() {}

  @Override
  public Integer call() throws IOException {
    CommandLine console = spec.commandLine();
    if (top < 1 || top > MAX_TOP) {
      throw new ParameterException(console, "--top must be from 1 to " + MAX_TOP + ".");
    }
    Survey survey = new Survey(top);
    try (LogFinder finder = new LogFinder(survey.problems::add)) {
      finder.find(logs).forEach(survey::add);
    }
    if (json) {
      JsonEstimate.print(survey, console.getOut());
    } else if (survey.applicationCount > 0) {
      TextEstimate.print(survey, console.getOut());
    }
    survey.problems.forEach(
        problem -> console.getErr().println(TextEstimate.printable(problem.text())));
    if (survey.applicationCount == 0) {
      console
          .getErr()
          .println(
              "No event log was read. Spark writes them to spark.eventLog.dir if"
                  + " spark.eventLog.enabled is true.");
    }
    return survey.applicationCount > 0 && survey.problems.isEmpty() ? 0 : 1;
  }
}
