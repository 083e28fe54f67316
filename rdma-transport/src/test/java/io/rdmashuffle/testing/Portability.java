package io.rdmashuffle.testing;

import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import java.util.List;

/** What the shipped classes offer to users, what they need of Java, and how they hang together. */
public final class Portability {
  private Portability() {}

  public static JavaClasses shippedClasses(String... packages) {
    return new ClassFileImporter()
        .withImportOption(new ImportOption.DoNotIncludeTests())
        .withImportOption(location -> !location.contains("-tests.jar"))
        .importPackages(packages);
  }

  /** The public ones are a promise to users. */
  public static List<String> publicNames(JavaClasses classes) {
    return classes.stream()
        .filter(type -> type.isTopLevelClass() && type.getModifiers().contains(JavaModifier.PUBLIC))
        .map(JavaClass::getSimpleName)
        .toList();
  }

  /** Uses of the JDK that the running Java lacks. The compiler sees only JDK 25. */
  public static List<String> missingMembers(JavaClasses classes) {
    boolean hasFfm = Runtime.version().feature() >= 21;
    return classes.stream()
        .flatMap(type -> type.getAccessesFromSelf().stream())
        .filter(
            access ->
                owner(access).startsWith("java") && !owner(access).startsWith("java.lang.invoke"))
        .filter(access -> hasFfm || !owner(access).startsWith("java.lang.foreign"))
        // A layout's VarHandle links on 21, and then throws.
        .filter(
            access ->
                access.getTarget().resolveMember().isEmpty()
                    || access.getName().equals("varHandle"))
        .map(JavaAccess::getDescription)
        .toList();
  }

  private static String owner(JavaAccess<?> access) {
    return access.getTargetOwner().getName();
  }

  /** So a request goes down, and its outcome can come back only through a callback. */
  public static void checkNoTwoFilesCallEachOther(JavaClasses classes) {
    SliceAssignment byFile =
        new SliceAssignment() {
          @Override
          public SliceIdentifier getIdentifierOf(JavaClass type) {
            return SliceIdentifier.of(type.getName().replaceAll("\\$.*", ""));
          }

          @Override
          public String getDescription() {
            return "files";
          }
        };
    slices().assignedFrom(byFile).should().beFreeOfCycles().check(classes);
  }
}
