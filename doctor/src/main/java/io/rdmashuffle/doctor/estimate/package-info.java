/**
 * {@code java -jar rdma-shuffle-spark.jar estimate}: what the plugin could save, from Spark's event
 * logs. Like the doctor it runs without Spark.
 */
@NullMarked
package io.rdmashuffle.doctor.estimate;

import org.jspecify.annotations.NullMarked;
