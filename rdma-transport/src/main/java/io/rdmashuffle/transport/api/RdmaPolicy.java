package io.rdmashuffle.transport.api;

import java.util.Optional;

/**
 * Whether the settings allow RDMA, and whether they demand it: the one rule for executors, reducers
 * and shuffle services.
 */
public record RdmaPolicy(Settings settings, boolean required) {
  /** What the engine encrypts. RDMA would bypass whatever it does to its connections. */
  public enum Encryption {
    /** Not its connections. */
    NONE,
    CONNECTIONS,
    CONNECTIONS_AND_FILES,
    /** MapReduce's SSL shuffle, to which no policy makes an exception. */
    HTTPS
  }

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
    boolean allowed =
        switch (encryption) {
          case NONE -> true;
          case CONNECTIONS -> policy == Settings.EncryptionPolicy.PLAINTEXT;
          case CONNECTIONS_AND_FILES -> policy != Settings.EncryptionPolicy.STRICT;
          case HTTPS -> false;
        };
    if (allowed) {
      return Optional.empty();
    }
    String fix =
        encryption == Encryption.HTTPS
            ? "Only turning off mapreduce.shuffle.ssl.enabled allows it."
            : "Set %s%s=encryptedFiles."
                .formatted(
                    encryption == Encryption.CONNECTIONS
                        ? "spark.io.encryption.enabled=true and "
                        : "",
                    settings.nameOf(Key.ENCRYPTION_POLICY));
    return Optional.of(
        new Status.Down(
            FallbackReason.ENCRYPTION,
            engine + " encrypts its connections, and RDMA would bypass that. " + fix));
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
