/** Runs the doctor in a Spark application's executors. It uses only the doctor, and Spark. */
@NullMarked
package io.rdmashuffle.spark.doctor;

import org.jspecify.annotations.NullMarked;
