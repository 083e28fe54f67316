package io.rdmashuffle.spark.compat;

import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.util.Utils;

/** The folders that this process was given for shuffle files, usable or not. */
public final class LocalFolders {
  /** Its parameter's type differs between releases. */
  private static final Method CONFIGURED =
      Members.startingWith(Utils.class.getMethods(), "getConfiguredLocalDirs");

  private LocalFolders() {}

  public static List<Path> of(SparkConf conf) {
    return Stream.of((String[]) Members.call(CONFIGURED, Utils.class, conf)).map(Path::of).toList();
  }
}
