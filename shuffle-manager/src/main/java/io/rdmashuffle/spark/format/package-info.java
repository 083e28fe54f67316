/** What is in Spark's shuffle files, frames and rows, and how blocks are named. A leaf. */
@NullMarked
package io.rdmashuffle.spark.format;

import org.jspecify.annotations.NullMarked;
