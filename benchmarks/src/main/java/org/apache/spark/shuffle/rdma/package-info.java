/** The benchmarks' way to the plugin's package-private parts. */
@NullMarked
package org.apache.spark.shuffle.rdma;

import org.jspecify.annotations.NullMarked;
