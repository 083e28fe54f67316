package io.rdmashuffle.doctor.logs;

/**
 * Why a log, or a part of one, was left out.
 *
 * @param line counted from 1 in the uncompressed text, or 0 if it is about the whole file
 */
public record Problem(String file, long line, String cause) {
  public String text() {
    return file + (line > 0 ? ", line " + line : "") + ": " + cause;
  }
}
