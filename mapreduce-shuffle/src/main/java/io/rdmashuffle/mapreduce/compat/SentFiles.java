package io.rdmashuffle.mapreduce.compat;

import java.lang.reflect.Field;
import java.util.Optional;
import org.apache.hadoop.mapred.FadvisedChunkedFile;
import org.apache.hadoop.mapred.FadvisedFileRegion;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Says which part of which file Hadoop's handler is sending. Its messages keep the path private.
 */
public final class SentFiles {
  /** A segment of a map's output. */
  public record Part(String path, long start, long length) {}

  private static final @Nullable Field HTTP_PATH = pathField(FadvisedFileRegion.class);
  private static final @Nullable Field HTTPS_PATH = pathField(FadvisedChunkedFile.class);

  private SentFiles() {}

  /** Empty for any other message. */
  public static Optional<Part> partOf(Object message) throws IllegalAccessException {
    if (HTTP_PATH != null && message instanceof FadvisedFileRegion file) {
      return Optional.of(new Part((String) HTTP_PATH.get(file), file.position(), file.count()));
    } else if (HTTPS_PATH != null && message instanceof FadvisedChunkedFile file) {
      return Optional.of(
          new Part((String) HTTPS_PATH.get(file), file.startOffset(), file.length()));
    }
    return Optional.empty();
  }

  private static @Nullable Field pathField(Class<?> message) {
    try {
      Field path = message.getDeclaredField("identifier");
      path.setAccessible(true);
      return path;
    } catch (NoSuchFieldException e) {
      LoggerFactory.getLogger(SentFiles.class)
          .warn("HTTP will not read ahead: this Hadoop's handler differs from 3.5's.", e);
      return null;
    }
  }
}
