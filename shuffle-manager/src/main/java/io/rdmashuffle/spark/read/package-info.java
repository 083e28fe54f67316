/** Blocks to rows. Uses fetch and the packages below it. */
@NullMarked
package io.rdmashuffle.spark.read;

import org.jspecify.annotations.NullMarked;
