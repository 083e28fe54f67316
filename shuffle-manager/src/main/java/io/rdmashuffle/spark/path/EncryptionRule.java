package io.rdmashuffle.spark.path;

import io.rdmashuffle.spark.compat.SparkSettings;
import io.rdmashuffle.spark.compat.WireEncryption;
import io.rdmashuffle.transport.api.Encryption;
import io.rdmashuffle.transport.api.Settings.EncryptionPolicy;
import io.rdmashuffle.transport.api.SparkManagers;
import io.rdmashuffle.transport.api.Status;
import io.rdmashuffle.transport.api.StockReason;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SecurityManager;
import org.apache.spark.internal.config.package$;

/**
 * What follows from Spark's encryption and our policy: whether our frames are sealed, and which
 * files may cross RDMA. The driver and each executor come to the same answers.
 */
public final class EncryptionRule {
  private final SparkSettings settings;
  private final boolean encryptsFiles;
  private final boolean writesFrames;
  private final Encryption encryption;

  private EncryptionRule(SparkSettings settings, SecurityManager security, String manager) {
    this.settings = settings;
    encryptsFiles = security.getIOEncryptionKey().isDefined();
    writesFrames =
        manager.equals(SparkManagers.OURS)
            && PathRule.whyStock(settings.conf()) == StockReason.NONE;
    encryption =
        WireEncryption.ofApplication(security)
            ? Encryption.ofSparksWire(manager, encryptsFiles, writesFrames)
            : Encryption.NONE;
  }

  /** Also where the settings name a class that wraps ours. */
  public static EncryptionRule underOurManager(SparkSettings settings, SecurityManager security) {
    return new EncryptionRule(settings, security, SparkManagers.OURS);
  }

  public static EncryptionRule underPlugin(SparkSettings settings, SecurityManager security) {
    return new EncryptionRule(settings, security, settings.conf().get(SparkManagers.KEY, "sort"));
  }

  /** Why no shuffle may use RDMA, if none may. */
  public Optional<Status.Down> objection() {
    return settings.policy().objection("Spark", encryption);
  }

  public boolean sealsFrames() {
    return writesFrames && (encryptsFiles || onlySealedFramesMayCross());
  }

  /** If so, other shuffles' files are plain, and Spark has no key for us. */
  public boolean onlySealedFramesMayCross() {
    return encryption == Encryption.WIRE_AND_SEALABLE_FRAMES
        && settings.policy().settings().encryptionPolicy() == EncryptionPolicy.ENCRYPTED_FILES;
  }

  /** For the driver's log. Empty if there is nothing to say. */
  public String describe() {
    return Stream.of(describeFrames(), describeRdma())
        .filter(sentence -> !sentence.isEmpty())
        .collect(Collectors.joining(" "));
  }

  private String describeFrames() {
    return sealsFrames()
        ? "Our shuffle frames are sealed with AES-%s-GCM, under keys derived from %s."
            .formatted(
                settings.conf().get(package$.MODULE$.IO_ENCRYPTION_KEY_SIZE_BITS()),
                encryptsFiles ? "Spark's I/O key" : "a random key of the driver's")
        : "";
  }

  private String describeRdma() {
    if (objection().isPresent()) {
      return "RDMA is off: " + objection().get().explanation();
    }
    return switch (encryption) {
      case NONE, HTTPS -> "";
      case WIRE_AND_FILES -> "RDMA carries only encrypted files.";
      case WIRE_AND_SEALABLE_FRAMES, WIRE_ALONE, WIRE_AND_FOREIGN_FILES ->
          onlySealedFramesMayCross()
              ? "RDMA carries only those: a shuffle on Spark's path stays on TCP."
              : "RDMA bypasses Spark's encrypted connections, as encryptionPolicy=plaintext"
                  + " allows.";
    };
  }
}
