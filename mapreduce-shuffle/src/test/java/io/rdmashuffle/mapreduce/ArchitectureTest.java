package io.rdmashuffle.mapreduce;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import io.rdmashuffle.testing.Portability;
import io.rdmashuffle.transport.verbs.HeldFile;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses ADAPTER = Portability.shippedClasses("io.rdmashuffle.mapreduce");

  @Test
  void theAdapterUsesOnlyTheTransportsEntryPointsAndWhatHadoopShips() {
    classes()
        .should()
        .onlyDependOnClassesThat(
            resideInAnyPackage(
                    "",
                    "io.rdmashuffle.mapreduce..",
                    "io.rdmashuffle.transport",
                    "io.rdmashuffle.transport.api",
                    "io.rdmashuffle.transport.files",
                    "java..",
                    "javax.crypto..",
                    "org.apache.hadoop..",
                    "org.slf4j..",
                    "io.netty..",
                    "org.jspecify..")
                .or(equivalentTo(HeldFile.class)))
        .check(ADAPTER);
  }

  @Test
  void onlyCompatUsesReflection() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..compat")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("java.lang.reflect")
        .check(ADAPTER);
  }

  @Test
  void onlyWhatSettingsNameIsPublic() {
    assertThat(
            Portability.publicNames(ADAPTER.that(resideInAnyPackage("io.rdmashuffle.mapreduce"))))
        .containsExactlyInAnyOrder("RdmaShuffleHandler", "RdmaShuffleConsumer");
  }

  @Test
  void thisJavaHasEveryMemberInUse() {
    assertThat(Portability.missingMembers(ADAPTER)).isEmpty();
  }
}
