package io.rdmashuffle.testing;

import io.rdmashuffle.transport.verbs.NativeAccess;
import java.nio.file.Path;

/** What tests need in order to start the project's programs. */
public final class Checkout {
  /** Maven runs a module's tests in its folder. */
  public static final Path ROOT = Path.of(System.getProperty("project.root", ".."));

  /** A test's processes end too soon for the second compiler to pay. */
  public static final String QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

  /** What lets this Java call the RDMA libraries. */
  public static final String NATIVE_ACCESS =
      Runtime.version().feature() == 17
          ? NativeAccess.JAVA_17_OPTIONS
          : "--enable-native-access=ALL-UNNAMED";

  private Checkout() {}
}
