/** Runs the doctor in a Spark application's executors. It uses the doctor and compat. */
@NullMarked
package io.rdmashuffle.spark.doctor;

import org.jspecify.annotations.NullMarked;
