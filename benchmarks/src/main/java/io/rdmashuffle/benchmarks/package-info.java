/** What {@code bin/benchmark} runs. */
@NullMarked
package io.rdmashuffle.benchmarks;

import org.jspecify.annotations.NullMarked;
