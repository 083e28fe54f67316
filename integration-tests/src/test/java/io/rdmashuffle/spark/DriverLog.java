package io.rdmashuffle.spark;

import java.io.StringWriter;
import java.util.List;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.layout.PatternLayout;

/** What the plugin logs in this JVM, while this is open. */
final class DriverLog implements AutoCloseable {
  private final StringWriter text = new StringWriter();
  private final Appender appender =
      WriterAppender.createAppender(
          PatternLayout.newBuilder().withPattern("%p %m%n").build(),
          null,
          text,
          "test",
          false,
          false);
  private final Logger logger = (Logger) LogManager.getLogger("io.rdmashuffle");

  DriverLog() {
    appender.start();
    logger.addAppender(appender);
  }

  List<String> lines() {
    return text.toString().lines().toList();
  }

  @Override
  public void close() {
    logger.removeAppender(appender);
  }
}
