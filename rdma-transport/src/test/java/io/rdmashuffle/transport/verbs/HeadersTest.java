package io.rdmashuffle.transport.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Commands;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Has the C compiler check every size, offset and constant against the real headers. */
class HeadersTest {
  private static final String HEADERS =
      Stream.of(
              "errno",
              "dlfcn",
              "fcntl",
              "poll",
              "stddef",
              "unistd",
              "netinet/in",
              "sys/eventfd",
              "sys/mman",
              "infiniband/verbs",
              "rdma/rdma_cma")
          .map(name -> "#include <" + name + ".h>\n")
          .collect(Collectors.joining("", "#define _GNU_SOURCE\n", ""));

  /**
   * Newer headers add to these. Callers pass the size, or the library fills in only the old part.
   */
  private static final Set<Struct> GROWING = Set.of(Structs.PORT_ATTR, Structs.DEVICE_ATTR_EX);

  @TempDir Path folder;

  @Test
  @Tag("headers")
  void everySizeOffsetAndConstantMatches() throws IOException, IllegalAccessException {
    compile(claims(), "gcc");
  }

  @Test
  @Tag("aarch64")
  void theyMatchOnAarch64Too() throws IOException {
    String claims =
        Commands.run(
            System.getProperty("java.home") + "/bin/java",
            "-Dos.arch=aarch64",
            "-cp",
            System.getProperty("java.class.path"),
            HeadersTest.class.getName());
    // The RDMA headers are the same for every architecture.
    compile(claims, "aarch64-linux-gnu-gcc", "-idirafter", "/usr/include");
  }

  public static void main(String[] arguments) throws IllegalAccessException {
    System.out.println(claims());
  }

  private void compile(String claims, String... compiler) throws IOException {
    assertThat(claims.lines()).hasSizeGreaterThan(250);
    Path source = Files.writeString(folder.resolve("layout.c"), HEADERS + claims);
    Commands.run(
        Stream.concat(
                Stream.of(compiler),
                Stream.of("-Wall", "-Wextra", "-Werror", "-fsyntax-only", source.toString()))
            .toArray(String[]::new));
  }

  private static String claims() throws IllegalAccessException {
    Map<String, Long> ours = new LinkedHashMap<>();
    for (java.lang.reflect.Field member :
        Stream.of(Constants.class, Structs.class, QueuePairQuery.class)
            .flatMap(type -> Stream.of(type.getDeclaredFields()))
            .toList()) {
      if (member.get(null) instanceof Number constant) {
        ours.put(member.getName(), constant.longValue());
      } else if (member.get(null) instanceof Struct struct && struct.sizeBytes() != Struct.OPAQUE) {
        String size = "sizeof(struct " + struct.name() + ")";
        ours.put(
            GROWING.contains(struct)
                ? "(%1$s < %2$d ? %1$s : %2$d)".formatted(size, struct.sizeBytes())
                : size,
            (long) struct.sizeBytes());
      } else if (member.get(null) instanceof Field field) {
        String type = "struct " + field.struct();
        String origin =
            field.struct().equals(Structs.EXTENDED.name())
                ? " - offsetof(struct verbs_context, context)"
                : "";
        ours.put("offsetof(%s, %s)%s".formatted(type, field.path(), origin), (long) field.offset());
        ours.put("sizeof(((%s *)0)->%s)".formatted(type, field.path()), (long) field.sizeBytes());
      }
    }
    return ours.entrySet().stream()
        .map(
            claim ->
                "_Static_assert((long)(%s) == %d, \"Java differs\");%n"
                    .formatted(claim.getKey(), claim.getValue()))
        .collect(Collectors.joining());
  }
}
