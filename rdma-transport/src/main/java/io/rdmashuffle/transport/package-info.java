/** The entry point: {@link io.rdmashuffle.transport.RdmaTransport}. Uses every package below it. */
@NullMarked
package io.rdmashuffle.transport;

import org.jspecify.annotations.NullMarked;
