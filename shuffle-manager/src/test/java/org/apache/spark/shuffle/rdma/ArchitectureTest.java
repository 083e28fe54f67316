package org.apache.spark.shuffle.rdma;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import io.rdmashuffle.testing.Portability;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses ADAPTER =
      Portability.shippedClasses("org.apache.spark.shuffle.rdma");

  @Test
  void theAdapterUsesOnlyTheTransportsEntryPointAndWhatSparkShips() {
    classes()
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "",
            "io.rdmashuffle.transport",
            "io.rdmashuffle.transport.api",
            "java..",
            "scala..",
            "org.apache.spark..",
            "org.slf4j..",
            "com.codahale.metrics..",
            "io.netty..",
            "jakarta.servlet..",
            "com.fasterxml.jackson..",
            "org.apache.hadoop..",
            "org.jspecify..")
        .check(ADAPTER);
  }

  @Test
  void onlyWhatSettingsNameIsPublic() {
    assertThat(Portability.publicNames(ADAPTER))
        .containsExactlyInAnyOrder(
            "RdmaShuffleManager", "RdmaShuffleService", "RdmaYarnShuffleService");
  }

  @Test
  void thisJavaHasEveryMemberThatTheJarUses() {
    assertThat(
            Portability.missingMembers(
                Portability.shippedClasses("org.apache.spark.shuffle.rdma", "io.rdmashuffle")))
        .isEmpty();
  }
}
