/**
 * The Spark adapter. Only {@link org.apache.spark.shuffle.rdma.RdmaShuffleManager} is public. Of
 * the transport it uses the entry point and the api package.
 */
@NullMarked
package org.apache.spark.shuffle.rdma;

import org.jspecify.annotations.NullMarked;
