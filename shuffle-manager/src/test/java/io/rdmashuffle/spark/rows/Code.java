package io.rdmashuffle.spark.rows;

/** Whose writer or reader runs. */
enum Code {
  OURS,
  STOCK
}
