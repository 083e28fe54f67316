/** Finds Spark's event logs as people keep them, and streams their events. Uses zstd. */
@NullMarked
package io.rdmashuffle.doctor.logs;

import org.jspecify.annotations.NullMarked;
