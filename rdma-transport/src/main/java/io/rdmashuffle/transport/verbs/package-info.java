/**
 * libibverbs, librdmacm and libc: the only package that makes native calls. One small class owns
 * each native resource. Only {@code Foreign} differs between Javas. Uses no other package.
 */
@NullMarked
package io.rdmashuffle.transport.verbs;

import org.jspecify.annotations.NullMarked;
