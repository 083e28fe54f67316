/** The pin budget, exposed files, offset tables and buffer pools. Uses verbs, protocol and api. */
@NullMarked
package io.rdmashuffle.transport.memory;

import org.jspecify.annotations.NullMarked;
