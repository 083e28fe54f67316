package io.rdmashuffle.transport.verbs;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Java 21 and later: {@code java.lang.foreign}, but only the calls that 21 and 25 share. */
@SuppressWarnings("restricted")
final class StandardForeign implements Foreign {
  private static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);
  private static final MethodHandle WITH_ERRNO =
      Linker.nativeLinker().downcallHandle(takingWords(6), Linker.Option.captureCallState("errno"));
  private static final MethodHandle PLAIN = Linker.nativeLinker().downcallHandle(takingWords(3));
  private static final long ERRNO_OFFSET =
      Linker.Option.captureStateLayout().byteOffset(MemoryLayout.PathElement.groupElement("errno"));
  private static final ThreadLocal<MemorySegment> CALL_STATE =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));

  private static FunctionDescriptor takingWords(int count) {
    MemoryLayout[] words = new MemoryLayout[count];
    Arrays.fill(words, ValueLayout.JAVA_LONG);
    return FunctionDescriptor.of(ValueLayout.JAVA_LONG, words);
  }

  @Override
  public long systemFunction(String name) {
    return Linker.nativeLinker().defaultLookup().find(name).orElseThrow().address();
  }

  @Override
  public long call(
      long function, long first, long second, long third, long fourth, long fifth, long sixth) {
    try {
      return (long)
          WITH_ERRNO.invokeExact(
              MemorySegment.ofAddress(function),
              CALL_STATE.get(),
              first,
              second,
              third,
              fourth,
              fifth,
              sixth);
    } catch (Throwable e) {
      throw new IllegalStateException("native call failed", e);
    }
  }

  @Override
  public long call(long function, long first, long second, long third) {
    return call(function, first, second, third, 0, 0, 0);
  }

  @Override
  public int errno() {
    return CALL_STATE.get().get(ValueLayout.JAVA_INT, ERRNO_OFFSET);
  }

  @Override
  public int callVerb(long function, long first, long second, long third) {
    try {
      return (int)
          (long) PLAIN.invokeExact(MemorySegment.ofAddress(function), first, second, third);
    } catch (Throwable e) {
      throw new IllegalStateException("native call failed", e);
    }
  }

  @Override
  public long get(long address, int sizeBytes) {
    return switch (sizeBytes) {
      case 1 -> Byte.toUnsignedLong(ALL.get(ValueLayout.JAVA_BYTE, address));
      case 2 -> Short.toUnsignedLong(ALL.get(ValueLayout.JAVA_SHORT, address));
      case 4 -> Integer.toUnsignedLong(ALL.get(ValueLayout.JAVA_INT, address));
      default -> ALL.get(ValueLayout.JAVA_LONG, address);
    };
  }

  @Override
  public void set(long address, int sizeBytes, long value) {
    switch (sizeBytes) {
      case 1 -> ALL.set(ValueLayout.JAVA_BYTE, address, (byte) value);
      case 2 -> ALL.set(ValueLayout.JAVA_SHORT, address, (short) value);
      case 4 -> ALL.set(ValueLayout.JAVA_INT, address, (int) value);
      default -> ALL.set(ValueLayout.JAVA_LONG, address, value);
    }
  }

  @Override
  @SuppressWarnings("MustBeClosedChecker") // Closed with the views.
  public Views views(long address, long sizeBytes, boolean guarded) {
    Arena arena = guarded ? Arena.ofShared() : Arena.global();
    MemorySegment whole = MemorySegment.ofAddress(address).reinterpret(sizeBytes, arena, null);
    return new Views() {
      @Override
      public ByteBuffer slice(long offset, int length) {
        return whole.asSlice(offset, length).asByteBuffer();
      }

      @Override
      public void close() {
        if (guarded) {
          arena.close();
        }
      }
    };
  }
}
