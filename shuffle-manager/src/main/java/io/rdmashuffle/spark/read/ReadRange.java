package io.rdmashuffle.spark.read;

/** The map tasks, by index, and the partitions that a task reads. Both ends are exclusive. */
public record ReadRange(int startMap, int endMap, int startPartition, int endPartition) {}
