package io.rdmashuffle.transport;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.rdmashuffle.testing.Portability;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final String ROOT = "io.rdmashuffle.transport";
  private static final JavaClasses SHIPPED = Portability.shippedClasses(ROOT);

  @Test
  void importsPointOneWay() {
    List<String> downwards =
        Stream.of(
                "",
                ".serve",
                ".fetch",
                ".connection",
                ".memory",
                ".files",
                ".verbs",
                ".protocol",
                ".api")
            .map(name -> ROOT + name)
            .toList();
    for (int i = 0; i < downwards.size(); i++) {
      boolean leaf = downwards.get(i).matches(".*(verbs|protocol|api)");
      Stream<String> allowed = downwards.subList(i, leaf ? i + 1 : downwards.size()).stream();
      classes()
          .that()
          .resideInAPackage(downwards.get(i))
          .should()
          .onlyDependOnClassesThat()
          .resideInAnyPackage(
              Stream.concat(
                      allowed,
                      Stream.of(
                          "", "java..", "javax.crypto..", "com.sun.management", "org.jspecify.."))
                  .toArray(String[]::new))
          .check(SHIPPED);
    }
  }

  @Test
  void noTwoFilesCallEachOther() {
    Portability.checkNoTwoFilesCallEachOther(SHIPPED);
  }

  @Test
  void onlyVerbsMakesNativeCalls() {
    noClasses()
        .that()
        .resideOutsideOfPackage(ROOT + ".verbs")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("java.lang.foreign")
        .check(SHIPPED);
  }

  @Test
  void thisJavaHasEveryMemberInUse() {
    assertThat(Portability.missingMembers(SHIPPED)).isEmpty();
  }

  @Test
  void thatCheckDoesCatchWhatThisJavaLacks() {
    String lacking =
        Map.of(17, "getFirst", 21, "allocateFrom")
            .getOrDefault(Runtime.version().feature(), "varHandle");
    List<String> missing =
        Portability.missingMembers(new ClassFileImporter().importClasses(TooNew.class));
    assertThat(missing).anyMatch(access -> access.contains(lacking));
  }

  static final class TooNew {
    Object use(List<String> list, Arena arena) {
      return List.of(list.getFirst(), arena.allocateFrom(""), ValueLayout.JAVA_INT.varHandle());
    }
  }
}
