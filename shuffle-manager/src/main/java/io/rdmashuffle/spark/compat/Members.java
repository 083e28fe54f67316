package io.rdmashuffle.spark.compat;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.stream.Stream;

/**
 * Finds Spark's members by name. Keep each in a constant, where the check of every release sees it.
 */
final class Members {
  private Members() {}

  static Field field(Class<?> owner, String name) {
    try {
      Field field = owner.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw new LinkageError("this Spark has no " + owner.getSimpleName() + "." + name, e);
    }
  }

  static Object read(Field field, Object owner) {
    try {
      return requireNonNull(field.get(owner));
    } catch (IllegalAccessException e) {
      throw new LinkageError("can't read " + field, e);
    }
  }

  static void write(Field field, Object owner, Object value) {
    try {
      field.set(owner, value);
    } catch (IllegalAccessException e) {
      throw new LinkageError("can't write " + field, e);
    }
  }

  static Object call(Method method, Object owner, Object... arguments) {
    try {
      return requireNonNull(method.invoke(owner, arguments));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("can't call " + method, e);
    }
  }

  /** The one of that name whose parameters begin so. Later releases add to their end. */
  static <T extends Executable> T startingWith(T[] candidates, String name, Class<?>... first) {
    return Stream.of(candidates)
        .filter(found -> found.getName().equals(name))
        .filter(
            found -> Arrays.equals(first, Arrays.copyOf(found.getParameterTypes(), first.length)))
        .findFirst()
        .orElseThrow(() -> new LinkageError("this Spark has no " + name + Arrays.toString(first)));
  }
}
