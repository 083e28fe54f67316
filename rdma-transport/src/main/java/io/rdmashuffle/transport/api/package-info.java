/** What adapters and the transport share: settings, counters, reasons and callbacks. A leaf. */
@NullMarked
package io.rdmashuffle.transport.api;

import org.jspecify.annotations.NullMarked;
