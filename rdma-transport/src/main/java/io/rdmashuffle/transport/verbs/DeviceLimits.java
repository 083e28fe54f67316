package io.rdmashuffle.transport.verbs;

/**
 * What a device and its port can do.
 *
 * @param sharedReceives the most work requests in an SRQ; zero where there is no SRQ
 * @param readDepth the most READs on the wire per connection, in either direction
 */
public record DeviceLimits(
    boolean portActive,
    boolean infiniband,
    int rateGbps,
    boolean iwarp,
    boolean onDemandPaging,
    int sendQueueDepth,
    int sharedReceives,
    int completions,
    int readDepth,
    int regions,
    long regionBytes,
    long messageBytes) {}
