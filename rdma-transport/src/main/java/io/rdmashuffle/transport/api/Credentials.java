package io.rdmashuffle.transport.api;

/** Peers connect only if they have the same application id and the same secret. */
public record Credentials(String applicationId, byte[] secret) {}
