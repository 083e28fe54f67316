package io.rdmashuffle.spark;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeElement;
import java.lang.classfile.MethodModel;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.ExceptionCatch;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.NewReferenceArrayInstruction;
import java.lang.classfile.instruction.TypeCheckInstruction;
import java.lang.constant.ConstantDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.DirectMethodHandleDesc.Kind;
import java.lang.constant.MethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;

/** Has the JVM resolve all that a jar of ours refers to, among other jars. Needs Java 24. */
final class Links {
  private final Set<String> broken = new TreeSet<>();

  private interface Check {
    void run() throws ReflectiveOperationException;
  }

  private Links() {}

  static URLClassLoader loaderOf(Path jar, List<Path> others) throws IOException {
    List<URL> urls = new ArrayList<>(List.of(jar.toUri().toURL()));
    for (Path other : others) {
      urls.add(other.toUri().toURL());
    }
    return new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
  }

  /** A line for each fault: our class and method, a colon, and the JVM's complaint. */
  static Set<String> broken(Path jar, ClassLoader loader) throws IOException {
    Links links = new Links();
    try (JarFile file = new JarFile(jar.toFile())) {
      for (JarEntry entry : file.stream().toList()) {
        // The transport and the doctor use only the JDK.
        if (entry.getName().matches("(?!io/rdmashuffle/(transport|doctor)/).*\\.class")) {
          ClassModel model = ClassFile.of().parse(file.getInputStream(entry).readAllBytes());
          String name = model.thisClass().asInternalName().replace('/', '.');
          links.attempt(
              name.replaceAll(".*\\.", ""), () -> links.check(model, loader.loadClass(name)));
        }
      }
    }
    return links.broken;
  }

  private void check(ClassModel model, Class<?> type) throws ReflectiveOperationException {
    String name = type.getName().replaceAll(".*\\.", "");
    Lookup lookup = MethodHandles.privateLookupIn(type, MethodHandles.lookup());
    for (MethodModel method : model.methods()) {
      String place = name + "." + method.methodName();
      method
          .code()
          .ifPresent(code -> code.forEach(step -> attempt(place, () -> resolve(step, lookup))));
    }
    // This has it verified.
    var unused = type.getConstructors();
    if (!Modifier.isAbstract(type.getModifiers())) {
      ancestors(type)
          .flatMap(ancestor -> Stream.of(ancestor.getDeclaredMethods()))
          .filter(method -> Modifier.isAbstract(method.getModifiers()))
          .forEach(
              method -> attempt(name + "." + method.getName(), () -> findBody(method, lookup)));
    }
    checkOverrides(model, type, name);
    if (type.getPackageName().endsWith(".compat")) {
      checkReflection(type);
    }
  }

  /** A method whose namesake has changed its signature would silently never be called. */
  private void checkOverrides(ClassModel model, Class<?> type, String name) {
    Set<String> ours =
        model.methods().stream()
            .map(method -> method.methodName() + method.methodType().stringValue())
            .collect(toSet());
    ancestors(type)
        .flatMap(ancestor -> Stream.of(ancestor.getDeclaredMethods()))
        .filter(method -> (method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC)) == 0)
        .collect(
            groupingBy(
                Method::getName,
                mapping(method -> method.getName() + typeOf(method).descriptorString(), toSet())))
        .forEach(
            (method, theirs) -> {
              if (ours.stream().anyMatch(one -> one.startsWith(method + "("))
                  && Collections.disjoint(ours, theirs)) {
                broken.add(name + "." + method + ": overrides none of " + theirs);
              }
            });
  }

  private static MethodType typeOf(Method method) {
    return MethodType.methodType(method.getReturnType(), method.getParameterTypes());
  }

  /** These classes keep what they find by name in constants. */
  private void checkReflection(Class<?> type) throws ReflectiveOperationException {
    for (Field field : type.getDeclaredFields()) {
      field.setAccessible(true);
      if (Modifier.isStatic(field.getModifiers()) && field.get(null) == null) {
        broken.add(type.getSimpleName() + "." + field.getName() + ": not found");
      }
    }
  }

  private static void resolve(CodeElement step, Lookup lookup) throws ReflectiveOperationException {
    if (step instanceof InvokeInstruction call) {
      resolveCall(call, lookup);
    } else if (step instanceof FieldInstruction use) {
      Kind kind = use.opcode().name().endsWith("STATIC") ? Kind.STATIC_GETTER : Kind.GETTER;
      resolve(
          MethodHandleDesc.ofField(
              kind, use.owner().asSymbol(), use.name().stringValue(), use.typeSymbol()),
          lookup);
    } else if (step instanceof InvokeDynamicInstruction lambda) {
      resolve(lambda.typeSymbol(), lookup);
      for (ConstantDesc argument : lambda.bootstrapArgs()) {
        resolve(argument, lookup);
      }
    } else if (step instanceof TypeCheckInstruction cast) {
      resolve(cast.type().asSymbol(), lookup);
    } else if (step instanceof NewReferenceArrayInstruction array) {
      resolve(array.componentType().asSymbol(), lookup);
    } else if (step instanceof ConstantInstruction constant) {
      resolve(constant.constantValue(), lookup);
    } else if (step instanceof ExceptionCatch handler && handler.catchType().isPresent()) {
      resolve(handler.catchType().get().asSymbol(), lookup);
    }
  }

  private static void resolveCall(InvokeInstruction call, Lookup lookup)
      throws ReflectiveOperationException {
    Class<?> owner = call.owner().asSymbol().resolveConstantDesc(lookup);
    MethodTypeDesc type = call.typeSymbol();
    if (owner.isInterface() != call.isInterface()) {
      throw new IncompatibleClassChangeError(owner.toString());
    } else if (call.name().equalsString("<init>")
        && owner == lookup.lookupClass().getSuperclass()) {
      // A handle can't name a protected constructor.
      var unused = owner.getDeclaredConstructor(type.resolveConstantDesc(lookup).parameterArray());
    } else if (!owner.isArray()) {
      Kind kind =
          switch (call.opcode()) {
            case INVOKESTATIC -> Kind.STATIC;
            case INVOKESPECIAL ->
                call.name().equalsString("<init>") ? Kind.CONSTRUCTOR : Kind.SPECIAL;
            default -> Kind.VIRTUAL;
          };
      resolve(
          kind == Kind.CONSTRUCTOR
              ? MethodHandleDesc.ofConstructor(call.owner().asSymbol(), type.parameterArray())
              : MethodHandleDesc.ofMethod(
                  kind, call.owner().asSymbol(), call.name().stringValue(), type),
          lookup);
    }
  }

  /** Leaves out the JDK's members, some of which no handle from here may name. */
  private static void resolve(ConstantDesc constant, Lookup lookup)
      throws ReflectiveOperationException {
    if (!(constant instanceof DirectMethodHandleDesc member
        && member.owner().packageName().startsWith("java."))) {
      var unused = constant.resolveConstantDesc(lookup);
    }
  }

  private static void findBody(Method wanted, Lookup lookup) throws ReflectiveOperationException {
    if (Modifier.isAbstract(
        lookup
            .revealDirect(
                lookup.findVirtual(lookup.lookupClass(), wanted.getName(), typeOf(wanted)))
            .getModifiers())) {
      throw new AbstractMethodError(wanted.toString());
    }
  }

  /** Only the engine's: the compiler has checked ours and the JDK's. */
  private static Stream<Class<?>> ancestors(Class<?> type) {
    return Stream.<Class<?>>concat(
            Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
        .flatMap(parent -> Stream.concat(Stream.of(parent), ancestors(parent)))
        .filter(parent -> !parent.getName().matches("(java|io\\.rdmashuffle)\\..*"));
  }

  private void attempt(String place, Check check) {
    try {
      check.run();
    } catch (ReflectiveOperationException | LinkageError | TypeNotPresentException e) {
      broken.add(place + ": " + e);
    }
  }
}
