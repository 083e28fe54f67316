/** What {@code benchmarks/scale} runs: large shuffles, many peers and tight limits. */
@NullMarked
package io.rdmashuffle.benchmarks.scale;

import org.jspecify.annotations.NullMarked;
