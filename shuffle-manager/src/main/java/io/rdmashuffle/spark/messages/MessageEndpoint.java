package io.rdmashuffle.spark.messages;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.util.RpcUtils;
import org.jspecify.annotations.Nullable;
import scala.PartialFunction;
import scala.Tuple2;
import scala.reflect.ClassTag;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/** One process's end of the exchange of {@link Message}s, on Spark's RPC. For any thread. */
public final class MessageEndpoint implements AutoCloseable {
  private static final String DRIVER_NAME = "RdmaShuffleDirectory";

  /** Another name, since in local mode one process has both ends. */
  private static final String EXECUTOR_NAME = "RdmaShuffleExecutor";

  private final SparkEnv env;
  private final Recipient owner;
  private final RpcEndpointRef self;
  private final Map<String, RpcEndpointRef> executors = new ConcurrentHashMap<>();
  private volatile @Nullable RpcEndpointRef driver;

  private MessageEndpoint(SparkEnv env, String name, Recipient owner) {
    this.env = env;
    this.owner = owner;
    self = env.rpcEnv().setupEndpoint(name, new Inbox());
  }

  public static MessageEndpoint ofDriver(SparkEnv env, Recipient owner) {
    return new MessageEndpoint(env, DRIVER_NAME, owner);
  }

  public static MessageEndpoint ofExecutor(SparkEnv env, Recipient owner) {
    return new MessageEndpoint(env, EXECUTOR_NAME, owner);
  }

  /** As {@link Recipient#ask}. */
  public Message askDriver(Message message) throws IOException {
    byte[] bytes = Envelope.seal(message);
    try {
      RpcEndpointRef found = driver;
      if (found == null) {
        driver = found = RpcUtils.makeDriverRef(DRIVER_NAME, env.conf(), env.rpcEnv());
      }
      // An executor has no address. Only a reference that Spark has carried leads back to it.
      Object request = message instanceof Message.Publish ? new Tuple2<>(bytes, self) : bytes;
      return Envelope.open(found.askSync(request, ClassTag.<byte[]>apply(byte[].class)));
    } catch (Exception e) {
      // Scala throws checked exceptions without declaring them.
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      throw new IOException(
          ExceptionUtils.getThrowableList(e).stream().skip(1).findFirst().orElse(e).getMessage(),
          e);
    }
  }

  /** Tells every executor that has published its status, and waits for none. */
  public void tellExecutors(Message message) throws IOException {
    byte[] bytes = Envelope.seal(message);
    executors.values().forEach(executor -> executor.send(bytes));
  }

  public void forget(String executorId) {
    executors.remove(executorId);
  }

  @Override
  public void close() {
    env.rpcEnv().stop(self);
  }

  private byte[] answer(Object request) throws IOException {
    Message message =
        Envelope.open((byte[]) (request instanceof Tuple2<?, ?> pair ? pair._1() : request));
    if (request instanceof Tuple2<?, ?> pair && message instanceof Message.Publish publish) {
      executors.put(publish.executorId(), (RpcEndpointRef) pair._2());
    }
    return Envelope.seal(owner.ask(message));
  }

  private final class Inbox implements RpcEndpoint {
    @Override
    public RpcEnv rpcEnv() {
      return env.rpcEnv();
    }

    @Override
    public PartialFunction<Object, BoxedUnit> receive() {
      return answering(unwanted -> {});
    }

    @Override
    public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext call) {
      return answering(call::reply);
    }

    /** Spark sends a failure to whoever asked. */
    private PartialFunction<Object, BoxedUnit> answering(Consumer<byte[]> reply) {
      return new AbstractPartialFunction<>() {
        @Override
        public boolean isDefinedAt(Object request) {
          return true;
        }

        @Override
        public BoxedUnit apply(Object request) {
          try {
            reply.accept(answer(request));
          } catch (IOException e) {
            Platform.throwException(e);
          }
          return BoxedUnit.UNIT;
        }
      };
    }
  }
}
