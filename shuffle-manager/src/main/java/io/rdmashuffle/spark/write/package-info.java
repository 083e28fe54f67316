/** Rows to files. Knows nothing of RDMA. Uses report, format and compat. */
@NullMarked
package io.rdmashuffle.spark.write;

import org.jspecify.annotations.NullMarked;
