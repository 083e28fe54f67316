/**
 * Turns block requests into READs and PUSHes, and decides when a peer is worth trying. Belongs to
 * the event loop, except where a class says otherwise. Uses connection and the packages below it.
 */
@NullMarked
package io.rdmashuffle.transport.fetch;

import org.jspecify.annotations.NullMarked;
