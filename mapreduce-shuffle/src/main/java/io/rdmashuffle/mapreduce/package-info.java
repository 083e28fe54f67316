/**
 * The MapReduce adapter. It uses the transport's entry points and {@code api}, and what Hadoop
 * ships. Only the two classes that settings name are public.
 */
@NullMarked
package io.rdmashuffle.mapreduce;

import org.jspecify.annotations.NullMarked;
