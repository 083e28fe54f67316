package io.rdmashuffle.transport.verbs;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.Optional;

/**
 * The parts of Java 17's {@code jdk.incubator.foreign} in use. They are found by name, because the
 * JDK that compiles this has no such module.
 */
final class Incubator {
  private static final Class<?> LINKER = type("CLinker");
  private static final Class<?> ADDRESS = type("MemoryAddress");
  private static final Class<?> SEGMENT = type("MemorySegment");
  private static final Class<?> SCOPE = type("ResourceScope");
  private static final Class<?> LAYOUT = type("MemoryLayout");
  private static final Class<?> DESCRIPTOR = type("FunctionDescriptor");
  private static final Class<?> SYMBOLS = type("SymbolLookup");

  private static final MethodHandle SLICE =
      MethodHandles.filterReturnValue(
              method(SEGMENT, "asSlice", long.class, long.class), method(SEGMENT, "asByteBuffer"))
          .asType(methodType(ByteBuffer.class, Object.class, long.class, int.class));

  private Incubator() {}

  static long systemFunction(String name) {
    Object symbols = invoke(method(LINKER, "systemLookup"));
    Optional<?> found =
        (Optional<?>) invoke(method(SYMBOLS, "lookup", String.class), symbols, name);
    return (Long) invoke(method(ADDRESS, "toRawLongValue"), found.orElseThrow());
  }

  /** Takes a function's {@link #address}, and then that many longs. Returns a long. */
  static MethodHandle downcall(int words) {
    Object word;
    try {
      word = LINKER.getField("C_LONG").get(null);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this Java has no CLinker.C_LONG", e);
    }
    Object[] layouts = (Object[]) Array.newInstance(LAYOUT, words);
    Arrays.fill(layouts, word);
    return (MethodHandle)
        invoke(
            method(LINKER, "downcallHandle", MethodType.class, DESCRIPTOR),
            invoke(method(LINKER, "getInstance")),
            methodType(long.class, Collections.nCopies(words, long.class)),
            invoke(method(DESCRIPTOR, "of", LAYOUT, LAYOUT.arrayType()), word, layouts));
  }

  static Object address(long address) {
    return invoke(method(ADDRESS, "ofLong", long.class), address);
  }

  /** A static method of {@code MemoryAccess}, with its first argument bound to all of memory. */
  static MethodHandle access(String name, Class<?>... others) {
    Class<?>[] parameters = methodType(void.class, SEGMENT, others).parameterArray();
    return method(type("MemoryAccess"), name, parameters)
        .bindTo(invoke(method(SEGMENT, "globalNativeSegment")));
  }

  static Foreign.Views views(long address, long sizeBytes, boolean guarded) {
    Object scope = invoke(method(SCOPE, guarded ? "newSharedScope" : "globalScope"));
    Object whole =
        invoke(method(ADDRESS, "asSegment", long.class, SCOPE), address(address), sizeBytes, scope);
    return new Foreign.Views() {
      @Override
      public ByteBuffer slice(long offset, int length) {
        try {
          return (ByteBuffer) SLICE.invokeExact(whole, offset, length);
        } catch (Throwable e) {
          throw unchecked(e);
        }
      }

      @Override
      public void close() {
        if (guarded) {
          invoke(method(SCOPE, "close"), scope);
        }
      }
    };
  }

  /** Nothing in that module throws a checked exception. */
  static RuntimeException unchecked(Throwable failure) {
    if (failure instanceof Error error) {
      throw error;
    }
    return (RuntimeException) failure;
  }

  private static Object invoke(MethodHandle method, Object... arguments) {
    try {
      return method.invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  private static MethodHandle method(Class<?> owner, String name, Class<?>... parameters) {
    try {
      return MethodHandles.lookup().unreflect(owner.getMethod(name, parameters)).asFixedArity();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this Java has no " + owner.getSimpleName() + "." + name, e);
    }
  }

  private static Class<?> type(String name) {
    try {
      return Class.forName(NativeAccess.INCUBATOR + "." + name);
    } catch (ClassNotFoundException e) {
      throw new LinkageError("this Java has no " + name, e);
    }
  }
}
