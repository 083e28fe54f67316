/**
 * The RDMA CM life cycle, the event loop and the work queues. Everything here belongs to the event
 * loop's thread, except {@link io.rdmashuffle.transport.connection.Mailbox}. Uses memory, verbs,
 * protocol and api.
 */
@NullMarked
package io.rdmashuffle.transport.connection;

import org.jspecify.annotations.NullMarked;
