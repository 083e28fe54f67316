package io.rdmashuffle.transport.verbs;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Loads the native libraries and finds their functions. */
@SuppressWarnings("restricted")
public final class Libraries {
  private static volatile Map<Call, Long> addresses = Map.of();

  private Libraries() {}

  /**
   * Must succeed before anything else in this package is used.
   *
   * @throws IOException naming the library or function that is missing
   */
  public static synchronized void load() throws IOException {
    if (!addresses.isEmpty()) {
      return;
    }
    List<SymbolLookup> libraries =
        List.of(
            open("libibverbs.so.1"), open("librdmacm.so.1"), Linker.nativeLinker().defaultLookup());
    Map<Call, Long> found = new EnumMap<>(Call.class);
    for (Call call : Call.values()) {
      MemorySegment function =
          libraries.stream()
              .flatMap(library -> library.find(call.symbol()).stream())
              .findFirst()
              .orElseThrow(
                  () ->
                      new IOException(
                          "the RDMA libraries are too old: they lack " + call.symbol()));
      found.put(call, function.address());
    }
    addresses = found;
  }

  static long addressOf(Call call) {
    return requireNonNull(addresses.get(call), "the libraries are not loaded");
  }

  private static SymbolLookup open(String name) throws IOException {
    try {
      return SymbolLookup.libraryLookup(name, Arena.global());
    } catch (IllegalArgumentException e) {
      throw new IOException("can't load " + name, e);
    } catch (IllegalCallerException e) {
      throw new IOException(
          "Java denies native access without --enable-native-access=ALL-UNNAMED", e);
    }
  }
}
