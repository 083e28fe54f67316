/** {@code bin/benchmark disk}: shuffles that outgrow the page cache, in a guest. */
@NullMarked
package io.rdmashuffle.benchmarks.disk;

import org.jspecify.annotations.NullMarked;
