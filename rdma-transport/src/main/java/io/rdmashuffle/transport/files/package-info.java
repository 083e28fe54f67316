/**
 * The one owner of open map outputs: their descriptors, their indexes and what is read ahead. It
 * needs no device, so the engine's local reads use it as pushes do. Uses verbs, to check a file's
 * owner, and api.
 */
@NullMarked
package io.rdmashuffle.transport.files;

import org.jspecify.annotations.NullMarked;
