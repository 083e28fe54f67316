package io.rdmashuffle.transport.verbs;

import java.util.Optional;

/** Whether this JVM lets us call C. Only its options can allow that: we never lift its guard. */
public final class NativeAccess {
  /** Naming the incubator module itself would stop later Javas from starting. */
  public static final String JAVA_17_OPTIONS =
      "--add-modules=ALL-SYSTEM --enable-native-access=ALL-UNNAMED";

  static final String INCUBATOR = "jdk.incubator.foreign";

  private static final int JAVA = Runtime.version().feature();
  private static final Optional<String> OBSTACLE = findObstacle();

  private NativeAccess() {}

  /** The cause and the fix. Nothing else in this package may be used unless it is empty. */
  public static Optional<String> obstacle() {
    return OBSTACLE;
  }

  private static Optional<String> findObstacle() {
    if (JAVA < 21 && JAVA != 17) {
      return Optional.of(
          "Java %d can't call the RDMA libraries. Run on Java 17, or on 21 or later."
              .formatted(JAVA));
    }
    boolean hasModule = JAVA != 17 || ModuleLayer.boot().findModule(INCUBATOR).isPresent();
    return hasModule && isAllowed()
        ? Optional.empty()
        : Optional.of(
            "Java %d can't call the RDMA libraries without these options, so start it with them: %s"
                .formatted(JAVA, JAVA_17_OPTIONS));
  }

  /** Java 17 has no way to ask but to try. */
  private static boolean isAllowed() {
    try {
      Jvm.FOREIGN.errno();
      return true;
    } catch (ExceptionInInitializerError e) {
      if (e.getCause() instanceof IllegalCallerException) {
        return false;
      }
      throw e;
    }
  }
}
