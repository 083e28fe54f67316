package io.rdmashuffle.doctor.estimate;

/**
 * Why a log was left out.
 *
 * @param line counted from 1 in the uncompressed text, or 0 if it is about the whole file
 */
record Problem(String file, long line, String cause) {
  String text() {
    return file + (line > 0 ? ", line " + line : "") + ": " + cause;
  }
}
