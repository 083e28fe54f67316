package org.apache.spark.shuffle.rdma;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import io.rdmashuffle.testing.Portability;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final String NAMED = "org.apache.spark.shuffle.rdma";
  private static final String OURS = "io.rdmashuffle.spark.";
  private static final JavaClasses JAR =
      Portability.shippedClasses(NAMED, "io.rdmashuffle.spark", "io.rdmashuffle.transport");
  private static final JavaClasses ADAPTER =
      JAR.that(JavaClass.Predicates.resideInAnyPackage(NAMED, OURS + "*"));

  /** Each package may use those in the rows below it. */
  private static final List<List<String>> ROWS =
      Stream.concat(
              Stream.of(List.of(NAMED)),
              Stream.of(
                      "driver executor doctor",
                      "service",
                      "write read path",
                      "fetch sort",
                      "discovery",
                      "report",
                      "messages",
                      "frame compat")
                  .map(row -> Stream.of(row.split(" ")).map(name -> OURS + name).toList()))
          .toList();

  @Test
  void importsPointDownAndOtherwiseOnlyAtTheTransportsEntryPointsAndWhatSparkShips() {
    assertThat(ADAPTER.stream().map(JavaClass::getPackageName).distinct())
        .containsExactlyInAnyOrderElementsOf(ROWS.stream().flatMap(List::stream).toList());
    for (int row = 0; row < ROWS.size(); row++) {
      List<String> below = ROWS.stream().skip(row + 1).flatMap(List::stream).toList();
      for (String name : ROWS.get(row)) {
        Stream<String> others =
            Stream.of(
                name,
                "",
                "io.rdmashuffle.transport",
                "io.rdmashuffle.transport.api",
                "io.rdmashuffle.transport.files",
                "io.rdmashuffle.doctor",
                "java..",
                "scala..",
                "org.objenesis",
                "org.slf4j..",
                "com.codahale.metrics..",
                "io.netty..",
                "net.jpountz..",
                "org.xerial.snappy",
                "com.ning.compress..",
                "org.apache.commons.io",
                "com.github.luben.zstd..",
                "com.sun.management",
                "jakarta.servlet..",
                "javax.servlet..",
                "javax.crypto..",
                "com.google.crypto.tink.subtle",
                "com.fasterxml.jackson..",
                "org.apache.hadoop..",
                "org.apache.commons.collections4..",
                "org.apache.commons.lang3..",
                "org.jspecify..");
        classes()
            .that()
            .resideInAPackage(name)
            .should()
            .onlyDependOnClassesThat(
                JavaClass.Predicates.resideInAnyPackage(
                        Stream.concat(below.stream(), others).toArray(String[]::new))
                    .or(
                        JavaClass.Predicates.resideInAPackage("org.apache.spark..")
                            .and(JavaClass.Predicates.resideOutsideOfPackage(NAMED))))
            .check(ADAPTER);
      }
    }
  }

  @Test
  void noTwoFilesCallEachOther() {
    Portability.checkNoTwoFilesCallEachOther(ADAPTER);
  }

  @Test
  void onlyCompatUsesReflection() {
    noClasses()
        .that()
        .resideOutsideOfPackage(OURS + "compat")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("java.lang.reflect")
        .check(ADAPTER);
  }

  /** The check of each release initialises these classes, and calls nothing in them. */
  @Test
  void membersAreFoundByNameOnlyForConstants() {
    assertThat(ADAPTER.get(OURS + "compat.Members").getMethodCallsToSelf())
        .filteredOn(call -> !call.getName().matches("read|write|call"))
        .isNotEmpty()
        .allMatch(call -> call.getOrigin().getName().equals("<clinit>"));
  }

  @Test
  void sparksPackageHasOnlyWhatSettingsAndEventLogsName() {
    assertThat(ADAPTER.that(JavaClass.Predicates.resideInAPackage(NAMED)))
        .filteredOn(JavaClass::isTopLevelClass)
        .extracting(JavaClass::getSimpleName)
        .containsExactlyInAnyOrder(
            "RdmaPlugin",
            "RdmaShuffleManager",
            "RdmaShuffleService",
            "RdmaYarnShuffleService",
            "Summary",
            "StageSummary",
            "ExecutorSummary",
            "RdmaHistoryPlugin",
            "package-info");
  }

  @Test
  void thisJavaHasEveryMemberThatTheAdapterAndTheTransportUse() {
    assertThat(Portability.missingMembers(JAR)).isEmpty();
  }
}
