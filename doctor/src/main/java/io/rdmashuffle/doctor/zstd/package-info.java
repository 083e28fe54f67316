/**
 * Decodes Zstandard (RFC 8878), Spark's usual codec for event logs. The libraries for that need
 * native code, or sun.misc.Unsafe and a short window. A leaf.
 */
@NullMarked
package io.rdmashuffle.doctor.zstd;

import org.jspecify.annotations.NullMarked;
