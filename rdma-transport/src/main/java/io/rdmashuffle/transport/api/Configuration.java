package io.rdmashuffle.transport.api;

import static java.util.Objects.requireNonNull;

import io.rdmashuffle.transport.api.Settings.EncryptionPolicy;
import io.rdmashuffle.transport.api.Settings.Implementation;
import io.rdmashuffle.transport.api.Settings.Mode;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Reads our keys from an engine's configuration. A bad value throws IllegalArgumentException with
 * the key, the value and what is allowed.
 */
public final class Configuration {
  private final String prefix;
  private final Map<String, String> values;
  private final ToLongFunction<String> parseBytes;
  private final Function<String, Duration> parseTime;

  /** The values are keyed without the prefix. The two parsers are the engine's own. */
  public Configuration(
      String prefix,
      Map<String, String> values,
      ToLongFunction<String> parseBytes,
      Function<String, Duration> parseTime) {
    this.prefix = prefix;
    this.values = values;
    this.parseBytes = parseBytes;
    this.parseTime = parseTime;
  }

  /** People write false for off, as for most of Spark's switches. */
  public Mode mode() {
    return values.getOrDefault(Key.MODE.suffix(), "").strip().equalsIgnoreCase("false")
        ? Mode.OFF
        : choice(Key.MODE, Mode.values(), "auto, required or off");
  }

  public Implementation writer() {
    return choice(Key.WRITER, Implementation.values(), "auto or stock");
  }

  public Implementation reader() {
    return choice(Key.READER, Implementation.values(), "auto or stock");
  }

  public Settings settings() {
    return new Settings(
        prefix,
        writer(),
        reader(),
        isSet(Key.INTERFACE) ? interfaces() : List.of(),
        integer(Key.PORT, 0, 65535),
        integer(Key.RETRY_COUNT, 0, 7),
        integer(Key.RNR_RETRY_COUNT, 0, 7),
        hardwareTimer(Key.ACK_TIMEOUT, "8us", "2h"),
        hardwareTimer(Key.MIN_RNR_TIMER, "10us", "656ms"),
        isSet(Key.TYPE_OF_SERVICE)
            ? OptionalInt.of(integer(Key.TYPE_OF_SERVICE, 0, 255))
            : OptionalInt.empty(),
        integer(Key.SEND_QUEUE_DEPTH, 4, 32768),
        integer(Key.RECV_QUEUE_DEPTH, 16, 65536),
        integer(Key.READ_DEPTH, 1, 128),
        time(Key.CONNECT_TIMEOUT, "100ms", "1h"),
        time(Key.READ_TIMEOUT, "100ms", "1h"),
        integer(Key.IO_THREADS, 1, 256),
        size(Key.MAX_PINNED_MEMORY, 0, "a size such as 4g, or 0"),
        size(Key.BUFFER_POOL_SIZE, Settings.MIN_POOL_BYTES, "a size of at least 1m, such as 256m"),
        choice(Key.USE_ODP, new Boolean[] {true, false}, "true or false"),
        choice(Key.RELAXED_ORDERING, new Boolean[] {true, false}, "true or false"),
        choice(
            Key.ENCRYPTION_POLICY,
            EncryptionPolicy.values(),
            "strict, encryptedFiles or plaintext"),
        read(
            Key.VERIFY_FRACTION,
            "a number from 0 to 1",
            Double::valueOf,
            share -> share >= 0 && share <= 1));
  }

  /** One sentence for each key under our prefix that means nothing to us. */
  public List<String> warnings() {
    Set<String> unknown = new TreeSet<>(values.keySet());
    Stream.of(Key.values()).map(Key::suffix).forEach(unknown::remove);
    return unknown.stream()
        .map(
            suffix ->
                SparkRdmaKeys.advice(prefix, suffix)
                    .orElse(
                        "Ignoring the unknown key %s%s. Did you mean %s%s?"
                            .formatted(prefix, suffix, prefix, Key.nearestTo(suffix).suffix())))
        .toList();
  }

  private List<InterfaceFilter> interfaces() {
    return read(
        Key.INTERFACE,
        "a list of interface names, device names or CIDRs, such as ib0,mlx5_0,10.1.0.0/16",
        text ->
            Stream.of(text.replaceAll("\\s*\\+\\s*", "+").split("[,\\s]+"))
                .filter(entry -> !entry.isEmpty())
                .map(InterfaceFilter::parse)
                .toList(),
        filters -> !filters.isEmpty());
  }

  private int integer(Key key, int min, int max) {
    return read(
        key,
        "a whole number from " + min + " to " + max,
        Integer::valueOf,
        value -> value >= min && value <= max);
  }

  /** Other tools take these two as codes, so a bare 14 is more likely a code than 14 seconds. */
  private Duration hardwareTimer(Key key, String min, String max) {
    read(
        key,
        "a time with its unit, such as " + key.defaultValue(),
        text -> text,
        text -> !text.matches("\\d+"));
    return time(key, min, max);
  }

  private Duration time(Key key, String min, String max) {
    return read(
        key,
        "a time from " + min + " to " + max,
        parseTime,
        time ->
            time.compareTo(parseTime.apply(min)) >= 0 && time.compareTo(parseTime.apply(max)) <= 0);
  }

  private OptionalLong size(Key key, long minBytes, String allowed) {
    return isSet(key)
        ? OptionalLong.of(
            read(key, allowed, parseBytes::applyAsLong, (Long bytes) -> bytes >= minBytes))
        : OptionalLong.empty();
  }

  private <T> T choice(Key key, T[] options, String allowed) {
    Function<String, Optional<T>> find =
        text ->
            Stream.of(options)
                .filter(option -> option.toString().replace("_", "").equalsIgnoreCase(text))
                .findFirst();
    return read(key, allowed, find, Optional::isPresent).orElseThrow();
  }

  private boolean isSet(Key key) {
    return !values.getOrDefault(key.suffix(), "").isBlank();
  }

  private <T> T read(Key key, String allowed, Function<String, T> parse, Predicate<T> valid) {
    String text =
        requireNonNull(isSet(key) ? values.get(key.suffix()) : key.defaultValue()).strip();
    String complaint =
        "%s%s is '%s', but must be %s.".formatted(prefix, key.suffix(), text, allowed);
    T value;
    try {
      value = parse.apply(text);
    } catch (IllegalArgumentException | ArithmeticException e) {
      throw new IllegalArgumentException(complaint, e);
    }
    if (!valid.test(value)) {
      throw new IllegalArgumentException(complaint);
    }
    return value;
  }
}
