package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Incubator.access;
import static io.rdmashuffle.transport.verbs.Incubator.unchecked;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Java 17: the {@link Incubator} module. */
final class IncubatorForeign implements Foreign {
  private static final MethodHandle GET_BYTE = access("getByteAtOffset", long.class);
  private static final MethodHandle GET_SHORT = access("getShortAtOffset", long.class);
  private static final MethodHandle GET_INT = access("getIntAtOffset", long.class);
  private static final MethodHandle GET_LONG = access("getLongAtOffset", long.class);
  private static final MethodHandle SET_BYTE = access("setByteAtOffset", long.class, byte.class);
  private static final MethodHandle SET_SHORT = access("setShortAtOffset", long.class, short.class);
  private static final MethodHandle SET_INT = access("setIntAtOffset", long.class, int.class);
  private static final MethodHandle SET_LONG = access("setLongAtOffset", long.class, long.class);
  private static final Functions OF_SIX_WORDS = new Functions(6);
  private static final Functions OF_THREE_WORDS = new Functions(3);
  // Apart from those, so that the search is short.
  private static final Functions VERBS = new Functions(3);
  private static final ThreadLocal<Errno> ERRNO = ThreadLocal.withInitial(Errno::new);

  /**
   * One handle for each function, bound to its address. Given the address as an argument, Java 17
   * takes 25 times as long over a call, and leaves garbage.
   */
  private static final class Functions {
    private record Bound(long function, MethodHandle handle) {}

    private final MethodHandle unbound;

    /** Searched in order, which for a few dozen is quick, and boxes nothing. */
    private volatile Bound[] known = {};

    Functions(int words) {
      unbound = Incubator.downcall(words);
    }

    MethodHandle at(long function) {
      for (Bound bound : known) {
        if (bound.function == function) {
          return bound.handle;
        }
      }
      return bind(function);
    }

    private synchronized MethodHandle bind(long function) {
      MethodHandle handle = MethodHandles.insertArguments(unbound, 0, Incubator.address(function));
      Bound[] more = Arrays.copyOf(known, known.length + 1);
      more[more.length - 1] = new Bound(function, handle);
      known = more;
      return handle;
    }
  }

  /** One thread's errno, as C has it now and as its last call left it. */
  private static final class Errno {
    private final ByteBuffer live;
    private int saved;

    Errno() {
      long address;
      try {
        address =
            (long) VERBS.at(Incubator.systemFunction("__errno_location")).invokeExact(0L, 0L, 0L);
      } catch (Throwable e) {
        throw unchecked(e);
      }
      live =
          Incubator.views(address, Integer.BYTES, false)
              .slice(0, Integer.BYTES)
              .order(ByteOrder.nativeOrder());
      // A first read loads classes, which could change errno.
      saveAfter(0);
    }

    long saveAfter(long result) {
      saved = live.getInt(0);
      return result;
    }
  }

  @Override
  public long systemFunction(String name) {
    return Incubator.systemFunction(name);
  }

  @Override
  public long call(
      long function, long first, long second, long third, long fourth, long fifth, long sixth) {
    Errno errno = ERRNO.get();
    try {
      return errno.saveAfter(
          (long) OF_SIX_WORDS.at(function).invokeExact(first, second, third, fourth, fifth, sixth));
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  @Override
  public long call(long function, long first, long second, long third) {
    Errno errno = ERRNO.get();
    try {
      return errno.saveAfter((long) OF_THREE_WORDS.at(function).invokeExact(first, second, third));
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  @Override
  public int errno() {
    return ERRNO.get().saved;
  }

  @Override
  public int callVerb(long function, long first, long second, long third) {
    try {
      return (int) (long) VERBS.at(function).invokeExact(first, second, third);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  @Override
  public long get(long address, int sizeBytes) {
    try {
      return switch (sizeBytes) {
        case 1 -> Byte.toUnsignedLong((byte) GET_BYTE.invokeExact(address));
        case 2 -> Short.toUnsignedLong((short) GET_SHORT.invokeExact(address));
        case 4 -> Integer.toUnsignedLong((int) GET_INT.invokeExact(address));
        default -> (long) GET_LONG.invokeExact(address);
      };
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  @Override
  public void set(long address, int sizeBytes, long value) {
    try {
      switch (sizeBytes) {
        case 1 -> {
          SET_BYTE.invokeExact(address, (byte) value);
        }
        case 2 -> {
          SET_SHORT.invokeExact(address, (short) value);
        }
        case 4 -> {
          SET_INT.invokeExact(address, (int) value);
        }
        default -> {
          SET_LONG.invokeExact(address, value);
        }
      }
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  @Override
  public Views views(long address, long sizeBytes, boolean guarded) {
    return Incubator.views(address, sizeBytes, guarded);
  }
}
