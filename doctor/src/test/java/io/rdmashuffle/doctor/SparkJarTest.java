package io.rdmashuffle.doctor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.testing.Checkout;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.xml.sax.InputSource;

/** What the doctor brings into the Spark jar. The tag holds it back until that jar is built. */
@Tag("no-device")
class SparkJarTest {
  static final Path JAR = Checkout.ROOT.resolve("shuffle-manager/target/rdma-shuffle-spark.jar");

  private static final String DOCTOR = "io/rdmashuffle/doctor/";
  private static final String MAVEN = "META-INF/maven/io.rdmashuffle/rdma-shuffle-spark/";
  private static final Map<String, String> FILES = new HashMap<>();

  @BeforeAll
  static void readJar() throws IOException {
    try (ZipFile jar = new ZipFile(JAR.toFile())) {
      for (ZipEntry entry : Collections.list(jar.entries())) {
        if (!entry.isDirectory()) {
          FILES.put(
              entry.getName(), new String(jar.getInputStream(entry).readAllBytes(), ISO_8859_1));
        }
      }
    }
  }

  private static List<String> classesThatName(String prefix) {
    return FILES.keySet().stream()
        .filter(name -> name.endsWith(".class") && FILES.get(name).contains(prefix))
        .toList();
  }

  @Test
  void outsideOurPackagesAreOnlyTheManifestThePomAndLicences() {
    Predicate<String> ours =
        name ->
            name.startsWith("io/rdmashuffle/") || name.startsWith("org/apache/spark/shuffle/rdma/");
    assertThat(FILES.keySet().stream().filter(ours.negate()))
        .containsExactlyInAnyOrder(
            "META-INF/MANIFEST.MF",
            MAVEN + "pom.xml",
            MAVEN + "pom.properties",
            "META-INF/services/org.apache.spark.status.AppHistoryServerPlugin",
            "META-INF/THIRD-PARTY",
            "META-INF/LICENSE",
            "META-INF/NOTICE",
            "META-INF/FastDoubleParser-LICENSE",
            "META-INF/FastDoubleParser-ThirdParty-LICENSE",
            "META-INF/Schubfach-LICENSE");
    assertThat(FILES.get("META-INF/MANIFEST.MF")).doesNotContain("Multi-Release");
  }

  @Test
  void onlyTheDoctorUsesTheRelocatedLibraries() {
    assertThat(classesThatName(DOCTOR + "shaded/"))
        .contains(DOCTOR + "Doctor.class", DOCTOR + "JsonReport.class")
        .allMatch(name -> name.startsWith(DOCTOR));
  }

  @Test
  void onlyTheAdapterUsesSparksJackson() {
    assertThat(classesThatName("com/fasterxml/jackson/"))
        .isNotEmpty()
        .noneMatch(name -> name.startsWith(DOCTOR));
  }

  @Test
  void thePomMakesUsersResolveNothing() throws XPathExpressionException {
    assertThat(countDependencies("*[.='rdma-shuffle-doctor']")).isOne();
    assertThat(
            countDependencies(
                "not(*[name()='optional' and .='true'] or *[name()='scope'][.='provided' or"
                    + " .='test'])"))
        .isZero();
  }

  private static int countDependencies(String condition) throws XPathExpressionException {
    return XPathFactory.newInstance()
        .newXPath()
        .evaluateExpression(
            "count(//*[name()='dependency'][" + condition + "])",
            new InputSource(new StringReader(FILES.get(MAVEN + "pom.xml"))),
            Integer.class);
  }
}
