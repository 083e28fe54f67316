/**
 * What the driver and its executors tell each other, and the endpoint that carries it. Uses no
 * other package of ours.
 */
@NullMarked
package io.rdmashuffle.spark.messages;

import org.jspecify.annotations.NullMarked;
