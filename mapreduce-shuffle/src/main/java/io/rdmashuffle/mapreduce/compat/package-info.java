/** All reflection, and what depends on Hadoop's release. A leaf, and internal. */
@NullMarked
package io.rdmashuffle.mapreduce.compat;

import org.jspecify.annotations.NullMarked;
