/**
 * The handshake and the control messages, all big-endian. A leaf. Decoders throw nothing but
 * ProtocolException, whatever the bytes.
 */
@NullMarked
package io.rdmashuffle.transport.protocol;

import org.jspecify.annotations.NullMarked;
