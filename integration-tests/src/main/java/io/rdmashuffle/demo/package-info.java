/** The job that {@code bin/demo} submits. It uses Spark alone, as any user's job would. */
@NullMarked
package io.rdmashuffle.demo;

import org.jspecify.annotations.NullMarked;
