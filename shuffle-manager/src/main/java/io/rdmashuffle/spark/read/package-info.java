/** Blocks to rows. Uses fetch, sort and the packages below them. */
@NullMarked
package io.rdmashuffle.spark.read;

import org.jspecify.annotations.NullMarked;
