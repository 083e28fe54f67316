package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.RTLD_LAZY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;

/** Loads the native libraries and finds their functions. */
public final class Libraries {
  private static volatile Map<Call, Long> addresses = findInLibc();

  private Libraries() {}

  /**
   * Must succeed before any verb is called.
   *
   * @throws IOException naming the library or function that is missing
   */
  public static synchronized void load() throws IOException {
    if (addresses.size() == Call.values().length) {
      return;
    }
    Map<Call, Long> found = new EnumMap<>(addresses);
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
        found.put(call, address);
      }
    }
    addresses = found;
  }

  static long addressOf(Call call) {
    return requireNonNull(addresses.get(call), "the libraries are not loaded");
  }

  private static Map<Call, Long> findInLibc() {
    Map<Call, Long> found = new EnumMap<>(Call.class);
    Call.inLibc().forEach(call -> found.put(call, Foreign.JVM.systemFunction(call.symbol())));
    return found;
  }

  private static long open(String name, Scratch scratch) throws IOException {
    long library = Call.DLOPEN.invoke(scratch.copyOf(name.getBytes(UTF_8)), RTLD_LAZY);
    if (library == 0) {
      throw new IOException("can't load " + name);
    }
    return library;
  }
}
