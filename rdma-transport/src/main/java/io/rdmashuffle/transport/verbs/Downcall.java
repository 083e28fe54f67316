package io.rdmashuffle.transport.verbs;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/**
 * Calls a C function by address. Every function in use takes at most six integers or pointers,
 * which both supported ABIs pass in registers, ignoring the spare ones. So two handles serve them
 * all, and start-up links two stubs instead of fifty.
 */
@SuppressWarnings("restricted")
final class Downcall {
  private static final MethodHandle WITH_ERRNO =
      Linker.nativeLinker().downcallHandle(takingWords(6), Linker.Option.captureCallState("errno"));
  private static final MethodHandle PLAIN = Linker.nativeLinker().downcallHandle(takingWords(3));
  private static final long ERRNO_OFFSET =
      Linker.Option.captureStateLayout().byteOffset(MemoryLayout.PathElement.groupElement("errno"));
  private static final ThreadLocal<MemorySegment> CALL_STATE =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));

  private Downcall() {}

  static long call(long function, long... arguments) {
    long[] words = Arrays.copyOf(arguments, 6);
    try {
      return (long)
          WITH_ERRNO.invokeExact(
              MemorySegment.ofAddress(function),
              CALL_STATE.get(),
              words[0],
              words[1],
              words[2],
              words[3],
              words[4],
              words[5]);
    } catch (Throwable e) {
      throw new IllegalStateException("native call failed", e);
    }
  }

  /** For the verbs of the data path, which return an int and set no errno. */
  static int callVerb(long function, long first, long second, long third) {
    try {
      return (int)
          (long) PLAIN.invokeExact(MemorySegment.ofAddress(function), first, second, third);
    } catch (Throwable e) {
      throw new IllegalStateException("native call failed", e);
    }
  }

  /** What this thread's last {@link #call} left in errno. */
  static int errno() {
    return CALL_STATE.get().get(ValueLayout.JAVA_INT, ERRNO_OFFSET);
  }

  private static FunctionDescriptor takingWords(int count) {
    MemoryLayout[] words = new MemoryLayout[count];
    Arrays.fill(words, ValueLayout.JAVA_LONG);
    return FunctionDescriptor.of(ValueLayout.JAVA_LONG, words);
  }
}
