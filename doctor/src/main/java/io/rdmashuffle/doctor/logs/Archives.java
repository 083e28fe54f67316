package io.rdmashuffle.doctor.logs;

import io.rdmashuffle.doctor.logs.EventLog.Source;
import io.rdmashuffle.transport.api.Resources;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipArchiveInputStream;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** Opens zip and tar archives, which it knows by their first bytes, until it is closed. */
final class Archives implements AutoCloseable {
  private static final int TAR_HEADER_BYTES = 512;

  private final Resources opened = new Resources();

  /** What is in it, or null if it is no archive. */
  @Nullable List<Source> open(Source file) throws IOException {
    byte[] head = headOf(file.path());
    if (ZipArchiveInputStream.matches(head, head.length)) {
      FileSystem zip = FileSystems.newFileSystem(file.path());
      opened.add(() -> IOUtils.closeQuietly(zip));
      return List.of(new Source(zip.getPath("/"), file.name() + "!"));
    }
    return TarArchiveInputStream.matches(head, head.length) ? unpack(file) : null;
  }

  private static byte[] headOf(Path file) {
    try (InputStream stored = Files.newInputStream(file)) {
      return Codecs.decode(stored).readNBytes(TAR_HEADER_BYTES);
    } catch (IOException | RuntimeException e) {
      // Whoever reads it as a log says what is wrong.
      return new byte[0];
    }
  }

  /** A tar can only be read in its own order. Its names never become paths. */
  private List<Source> unpack(Source file) throws IOException {
    List<Source> contents = new ArrayList<>();
    try (InputStream stored = Files.newInputStream(file.path());
        Tar tar = new Tar(Codecs.decode(stored))) {
      for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
        if (entry.isFile()) {
          Path copy = Files.createTempFile("event-log", null);
          copy.toFile().deleteOnExit();
          try (OutputStream out = Files.newOutputStream(copy)) {
            tar.transferTo(out);
          }
          contents.add(new Source(copy, file.name() + "!/" + entry.getName()));
        }
      }
      if (!tar.hasEndMark) {
        throw new EOFException("it is cut off");
      }
    } catch (IOException | RuntimeException e) {
      throw new IOException("it is damaged, or too large for the folder java.io.tmpdir: " + e, e);
    }
    return contents;
  }

  /** The library takes a cut between two files for the archive's end. */
  private static final class Tar extends TarArchiveInputStream {
    boolean hasEndMark;

    Tar(InputStream bytes) {
      super(bytes);
    }

    @Override
    protected boolean isEOFRecord(byte @Nullable [] record) {
      hasEndMark |= record != null && super.isEOFRecord(record);
      return super.isEOFRecord(record);
    }
  }

  @Override
  public void close() {
    opened.close();
  }
}
