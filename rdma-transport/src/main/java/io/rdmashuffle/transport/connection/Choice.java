package io.rdmashuffle.transport.connection;

/**
 * The port that this process uses.
 *
 * @param explanation what it is, and why it was chosen over any other
 * @param hasSpare whether peers could reach us through another, should this one go down
 */
public record Choice(Port port, String explanation, boolean hasSpare) {}
