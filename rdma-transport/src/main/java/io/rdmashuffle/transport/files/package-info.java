/**
 * The one owner of open map outputs: their descriptors and their indexes. It needs no device, so
 * the engine's local reads use it as pushes do. Uses verbs, to check a file's owner, and api.
 */
@NullMarked
package io.rdmashuffle.transport.files;

import org.jspecify.annotations.NullMarked;
