package io.rdmashuffle.spark.compat;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.util.RpcUtils;
import scala.PartialFunction;
import scala.Tuple2;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/**
 * Tells every executor the ids of shuffles whose readers have finished. News may be lost: such a
 * shuffle then gives way once it is idle.
 */
public final class ShuffleNews {
  private static final String DRIVER_NAME = "RdmaShuffleNews";
  private static final String EXECUTOR_NAME = "RdmaShuffleNewsReader";

  private final Map<String, RpcEndpointRef> executors = new ConcurrentHashMap<>();

  /** The driver's end. */
  public ShuffleNews(RpcEnv rpc) {
    listen(
        rpc,
        DRIVER_NAME,
        message -> {
          if (message instanceof Tuple2<?, ?> pair
              && pair._1() instanceof String executorId
              && pair._2() instanceof RpcEndpointRef executor) {
            executors.put(executorId, executor);
          }
        });
  }

  /** An executor's end. Blocks, and throws if the driver is of a release that has no news. */
  public static void subscribe(SparkEnv env, IntConsumer onFinished) {
    RpcEndpointRef ours =
        listen(env.rpcEnv(), EXECUTOR_NAME, message -> onFinished.accept((Integer) message));
    RpcUtils.makeDriverRef(DRIVER_NAME, env.conf(), env.rpcEnv())
        .send(new Tuple2<>(env.executorId(), ours));
  }

  public void announceFinished(int shuffleId) {
    executors.values().forEach(executor -> executor.send(shuffleId));
  }

  public void forget(String executorId) {
    executors.remove(executorId);
  }

  private static RpcEndpointRef listen(RpcEnv rpc, String name, Consumer<Object> receiver) {
    return rpc.setupEndpoint(
        name,
        new RpcEndpoint() {
          @Override
          public RpcEnv rpcEnv() {
            return rpc;
          }

          @Override
          public PartialFunction<Object, BoxedUnit> receive() {
            return new AbstractPartialFunction<>() {
              @Override
              public boolean isDefinedAt(Object message) {
                return true;
              }

              @Override
              public BoxedUnit apply(Object message) {
                receiver.accept(message);
                return BoxedUnit.UNIT;
              }
            };
          }
        });
  }
}
