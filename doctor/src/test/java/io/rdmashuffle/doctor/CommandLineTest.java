package io.rdmashuffle.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** All of this is released: add to it, and take nothing away. */
class CommandLineTest {
  private static final List<String> RELEASED_OPTIONS =
      List.of(
          "--dir",
          "--conf",
          "--listen",
          "--peer",
          "--port",
          "--connections",
          "--json",
          "--help",
          "-h");

  private static CommandLine parse(String line) {
    return Doctor.commandLine().parseArgs(line.split(" ")).subcommand().commandSpec().commandLine();
  }

  private static DoctorCommand options(String line) {
    return parse("doctor " + line).getCommand();
  }

  @Test
  void everyReleasedOptionIsThere() {
    assertThat(parse("doctor").getCommandSpec().optionsMap().keySet())
        .containsAll(RELEASED_OPTIONS);
  }

  @Test
  void withNoOptionItChecksThisHostAlone() {
    DoctorCommand none = options("");
    assertThat(List.of(none.dir, none.conf, none.peer)).containsOnly(Optional.empty());
    assertThat(List.of(none.listen, none.connections, none.json)).containsOnly(false);
    assertThat(none.port).isEqualTo("18520");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--dir d --conf c --peer p --port 7",
        "--port=7 --peer=p --conf=c --dir=d",
        "--dir x --conf x --peer x --port x --dir=d --conf c --peer=p --port 7"
      })
  void aValueFollowsASpaceOrAnEqualsSignAndTheLastOneCounts(String line) {
    DoctorCommand given = options(line);
    assertThat(given.dir).contains(Path.of("d"));
    assertThat(given.conf).contains(Path.of("c"));
    assertThat(given.peer).contains("p");
    assertThat(given.port).isEqualTo("7");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"a=b", "-x", "-hosts", "doctor", "\"q\"", "${sys:user.dir}", "@pom.xml", "@@a"})
  void aValueIsTakenAsItIs(String value) {
    assertThat(options("--dir " + value).dir).contains(Path.of(value));
    assertThat(options("--dir=" + value).dir).contains(Path.of(value));
  }

  @Test
  void aFlagMayBeRepeated() {
    assertThat(options("--json --json").json).isTrue();
    assertThat(options("--listen --listen").listen).isTrue();
    assertThat(options("--connections --connections").connections).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"--help", "-h", "doctor -h", "nurse --help", "doctor --port x --dir -h"})
  void helpIsGivenWhateverElseIsOnTheLine(String line) {
    Outcome outcome = Outcome.of(line.split(" "));
    assertThat(outcome.status()).isZero();
    assertThat(outcome.out())
        .startsWith("Usage: java -jar rdma-shuffle-spark.jar doctor")
        .contains(RELEASED_OPTIONS);
    assertThat(outcome.err()).isEmpty();
  }

  @Test
  void theVersionIsThePoms() throws IOException {
    String version = Outcome.of("doctor", "--version").out().strip().replace("RDMA Shuffle ", "");
    assertThat(Files.readString(Checkout.ROOT.resolve("pom.xml")))
        .contains("rdma-shuffle</artifactId>\n  <version>" + version + "<");
  }

  @Test
  void aFailedCheckGivesStatusOne(@TempDir Path folder) throws IOException {
    Path notAFolder = Files.createFile(folder.resolve("file"));
    assertThat(Outcome.of("doctor", "--json", "--dir", notAFolder.toString()).findings(1))
        .singleElement()
        .asString()
        .startsWith("fail folder can't write to " + notAFolder);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        " | Missing required subcommand",
        "nurse | Unmatched .*'nurse'",
        "doctor extra | Unmatched .*'extra'",
        "doctor --frob | Unknown option: '--frob'",
        "doctor --conf | Missing .*'--conf'",
        "doctor --dir= | '--dir'.*needs a value",
        "doctor --peer --json | '--peer'.*needs a value",
        "doctor --json=false | '--json'.*without 'false'",
        "doctor --listen --peer=x | only one of",
        "doctor --connections --listen | only one of",
        "doctor --port x | --port is 'x'",
        "doctor --pairs -1 | --pairs must be",
        "doctor --port 0 | 1 to 65535",
        "doctor --port 65536 | 1 to 65535"
      })
  void aBadCommandLineGivesStatusTwoWithTheCauseAndTheUsage(String line, String cause) {
    Outcome outcome = Outcome.of(line == null ? new String[0] : line.split(" "));
    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.err()).containsPattern("\\A.*" + cause).contains("Usage:");
    assertThat(outcome.out()).isEmpty();
  }
}
