package io.rdmashuffle.transport.api;

import java.util.Optional;

/**
 * Whether the settings allow RDMA, and whether they demand it: the one rule for executors, reducers
 * and shuffle services.
 */
public record RdmaPolicy(Settings settings, boolean required) {
  private static final String FILES_ON = "spark.io.encryption.enabled=true";

  /** Empty if the mode is off, in which case no other key is read. */
  public static Optional<RdmaPolicy> of(Configuration configuration) {
    Settings.Mode mode = configuration.mode();
    return mode == Settings.Mode.OFF
        ? Optional.empty()
        : Optional.of(new RdmaPolicy(configuration.settings(), mode == Settings.Mode.REQUIRED));
  }

  /**
   * Why {@code engine}, such as "Spark", must not use RDMA whatever the hardware, if it must not.
   */
  public Optional<Status.Down> objection(String engine, Encryption encryption) {
    Settings.EncryptionPolicy policy = settings.encryptionPolicy();
    boolean isStrict = policy == Settings.EncryptionPolicy.STRICT;
    boolean allowed =
        switch (encryption) {
          case NONE -> true;
          case WIRE_AND_FILES, WIRE_AND_SEALABLE_FRAMES -> !isStrict;
          case WIRE_ALONE, WIRE_AND_FOREIGN_FILES -> policy == Settings.EncryptionPolicy.PLAINTEXT;
          case HTTPS -> false;
        };
    if (allowed) {
      return Optional.empty();
    }
    FallbackReason reason =
        switch (encryption) {
          case WIRE_AND_FOREIGN_FILES -> FallbackReason.FOREIGN_FILES;
          case WIRE_ALONE -> isStrict ? FallbackReason.ENCRYPTION : FallbackReason.PLAIN_FILES;
          default -> FallbackReason.ENCRYPTION;
        };
    return Optional.of(
        new Status.Down(
            reason,
            engine + " encrypts its connections, and RDMA would bypass that. " + fix(encryption)));
  }

  /**
   * What would allow RDMA where {@link #objection} has one, and what the network would then see.
   */
  public String fix(Encryption encryption) {
    String key = settings.nameOf(Key.ENCRYPTION_POLICY);
    String policyOn = key + "=encryptedFiles";
    String addRdma =
        "Set %s to send encrypted blocks over RDMA. The network would then see which blocks are"
            + " fetched and their sizes, but no rows.";
    boolean isStrict = settings.encryptionPolicy() == Settings.EncryptionPolicy.STRICT;
    return switch (encryption) {
      case NONE -> "";
      case WIRE_AND_FILES -> addRdma.formatted(policyOn);
      case WIRE_AND_SEALABLE_FRAMES ->
          addRdma.formatted(policyOn) + " A shuffle on Spark's path needs " + FILES_ON + " too.";
      case WIRE_ALONE -> addRdma.formatted(isStrict ? FILES_ON + " and " + policyOn : FILES_ON);
      case WIRE_AND_FOREIGN_FILES ->
          ("Another shuffle manager may leave its files unencrypted, whatever Spark's settings say."
                  + " Use RdmaShuffleManager with %s, or set %s=plaintext if the network may see"
                  + " the rows.")
              .formatted(policyOn, key);
      case HTTPS -> "Only turning off mapreduce.shuffle.ssl.enabled allows it.";
    };
  }

  /**
   * Whether going without RDMA is worth a warning: this host has a card, or an admin counts on one.
   */
  public boolean expectsCard() {
    return required || Cards.areExpected(settings);
  }

  /** The message with which {@code process}, such as "executor 3", must stop, if it must. */
  public Optional<String> unmetRequirement(String process, String whyNoRdma) {
    return required
        ? Optional.of(
            "%s is required, but %s can't use RDMA: %s"
                .formatted(settings.nameOf(Key.MODE), process, whyNoRdma))
        : Optional.empty();
  }

  /** Throws IllegalStateException if RDMA is down, and required. */
  public void enforce(String process, Status status) {
    if (status instanceof Status.Down down) {
      enforce(process, down.explanation());
    }
  }

  /** Throws IllegalStateException if RDMA is required. */
  public void enforce(String process, String whyNoRdma) {
    Optional<String> unmet = unmetRequirement(process, whyNoRdma);
    if (unmet.isPresent()) {
      throw new IllegalStateException(unmet.get());
    }
  }
}
