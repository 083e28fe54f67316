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
@Tag("headers")
class HeadersTest {
  private static final String HEADERS =
      Stream.of(
              "errno",
              "fcntl",
              "poll",
              "stddef",
              "stdio",
              "unistd",
              "netinet/in",
              "sys/eventfd",
              "sys/mman",
              "infiniband/verbs",
              "rdma/rdma_cma")
          .map(name -> "#include <" + name + ".h>\n")
          .collect(Collectors.joining());

  /**
   * Newer headers add to these. Callers pass the size, or the library fills in only the old part.
   */
  private static final Set<Struct> GROWING = Set.of(Structs.PORT_ATTR, Structs.DEVICE_ATTR_EX);

  @Test
  void everySizeOffsetAndConstantMatches(@TempDir Path folder)
      throws IOException, IllegalAccessException {
    Map<String, Long> ours = new LinkedHashMap<>();
    for (java.lang.reflect.Field constant : Constants.class.getDeclaredFields()) {
      ours.put(constant.getName(), constant.getLong(null));
    }
    for (java.lang.reflect.Field member : Structs.class.getDeclaredFields()) {
      if (member.get(null) instanceof Struct struct && struct.sizeBytes() != Struct.OPAQUE) {
        String size = "sizeof(struct " + struct.name() + ")";
        ours.put(
            GROWING.contains(struct)
                ? "(%1$s < %2$d ? %1$s : %2$d)".formatted(size, struct.sizeBytes())
                : size,
            (long) struct.sizeBytes());
      } else if (member.get(null) instanceof Field field) {
        String type = "struct " + field.struct().name();
        String origin =
            field.struct().equals(Structs.EXTENDED)
                ? " - offsetof(struct verbs_context, context)"
                : "";
        ours.put("offsetof(%s, %s)%s".formatted(type, field.path(), origin), (long) field.offset());
        ours.put("sizeof(((%s *)0)->%s)".formatted(type, field.path()), (long) field.sizeBytes());
      }
    }
    String prints =
        ours.keySet().stream()
            .map(expression -> "  printf(\"%ld\\n\", (long)(" + expression + "));\n")
            .collect(Collectors.joining());
    Path source =
        Files.writeString(
            folder.resolve("layout.c"), HEADERS + "int main(void) {\n" + prints + "}\n");
    String program = folder.resolve("layout").toString();
    Commands.run("gcc", "-Wall", "-Wextra", "-Werror", "-o", program, source.toString());

    Map<String, Long> theirs = new LinkedHashMap<>();
    var printed = Commands.run(program).lines().iterator();
    ours.keySet().forEach(expression -> theirs.put(expression, Long.valueOf(printed.next())));
    assertThat(ours).hasSizeGreaterThan(250).containsAllEntriesOf(theirs);
  }
}
