/**
 * libibverbs, librdmacm and libc: the only package that makes native calls. One small class owns
 * each native resource. Uses no other package, and only the FFM calls that Java 21 and 25 share.
 */
@NullMarked
package io.rdmashuffle.transport.verbs;

import org.jspecify.annotations.NullMarked;
