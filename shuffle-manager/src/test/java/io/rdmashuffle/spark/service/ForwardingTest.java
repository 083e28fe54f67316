package io.rdmashuffle.spark.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmashuffle.spark.fetch.SharedClient;
import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.apache.spark.network.server.StreamManager;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.ExternalBlockHandler;
import org.junit.jupiter.api.Test;

/** A method that a new Spark adds would otherwise run on a wrapper's own, unconfigured state. */
class ForwardingTest {
  @Test
  void everyPublicMethodOfSparksHandlerIsPassedOn() {
    assertThat(inherited(ServiceHandler.class, ExternalBlockHandler.class))
        .as("those that return what the two share, or the wrapper itself")
        .containsExactlyInAnyOrder("getBlockResolver", "getMergedBlockMetaReqHandler");
  }

  @Test
  void everyPublicMethodOfSparksClientIsPassedOn() {
    assertThat(inherited(SharedClient.class, BlockStoreClient.class)).isEmpty();
  }

  @Test
  void everyPublicMethodOfSparksStreamManagerIsPassedOn() {
    assertThat(inherited(ReadAheadStreams.class, StreamManager.class)).isEmpty();
  }

  private static Stream<String> inherited(Class<?> wrapper, Class<?> sparks) {
    return Stream.of(wrapper.getMethods())
        .filter(method -> method.getDeclaringClass().equals(sparks))
        .map(Method::getName);
  }
}
