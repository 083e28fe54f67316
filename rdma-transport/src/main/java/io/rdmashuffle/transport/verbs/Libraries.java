package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.RTLD_LAZY;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.EnumSet;

/** Loads the native libraries and finds their functions. */
public final class Libraries {
  private static boolean areLoaded;

  private Libraries() {}

  /**
   * Must succeed before any verb is called.
   *
   * @throws IOException naming the library or function that is missing
   */
  public static synchronized void load() throws IOException {
    if (areLoaded) {
      return;
    }

    try (Scratch scratch = new Scratch()) {
      long verbs = open("libibverbs.so.1", scratch);
      long cm = open("librdmacm.so.1", scratch);
      for (Call call : EnumSet.complementOf(Call.inLibc())) {
        String name = call.symbol();
        long address =
            Call.DLSYM.invoke(
                name.startsWith("ibv_") ? verbs : cm, scratch.copyOf(name.getBytes(UTF_8)));
        if (address == 0) {
          throw new IOException("the RDMA libraries are too old: they lack " + name);
        }
        call.bind(address);
      }
    }
    areLoaded = true;
  }

  static long open(String name, Scratch scratch) throws IOException {
    long library = Call.DLOPEN.invoke(scratch.copyOf(name.getBytes(UTF_8)), RTLD_LAZY);
    if (library == 0) {
      throw new IOException("can't load " + name);
    }
    return library;
  }
}
