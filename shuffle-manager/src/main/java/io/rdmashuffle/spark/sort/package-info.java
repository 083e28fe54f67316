/** Sorts an RDD shuffle's records by key, on the reading side. It may use {@code compat}. */
@NullMarked
package io.rdmashuffle.spark.sort;

import org.jspecify.annotations.NullMarked;
