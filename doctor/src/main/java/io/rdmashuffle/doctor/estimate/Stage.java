package io.rdmashuffle.doctor.estimate;

/** One attempt at a stage. */
record Stage(
    String applicationId, long id, long attempt, String description, Work work, Saving saving) {}
