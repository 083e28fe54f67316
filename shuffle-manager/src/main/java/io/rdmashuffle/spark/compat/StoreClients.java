package io.rdmashuffle.spark.compat;

import java.lang.reflect.Field;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.network.client.TransportClientFactory;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.storage.BlockManager;

/** What there is to know of Spark's client for shuffle blocks, and no way to ask for. */
public final class StoreClients {
  private static final Field CONNECTIONS = Members.field(BlockStoreClient.class, "clientFactory");
  private static final Field CLIENT = Members.field(BlockManager.class, "blockStoreClient");

  /** Scala's name for the object inside which another was made. */
  private static final String OUTER = "$outer";

  private static final ClassValue<Optional<Field>> OUTERS =
      new ClassValue<>() {
        @Override
        protected Optional<Field> computeValue(Class<?> type) {
          return Stream.of(type.getDeclaredFields())
              .filter(field -> field.getName().equals(OUTER) && field.trySetAccessible())
              .findFirst();
        }
      };

  private StoreClients() {}

  /** The client's connections, which are authenticated as its application. */
  public static TransportClientFactory connectionsOf(BlockStoreClient client) {
    return (TransportClientFactory) Members.read(CONNECTIONS, client);
  }

  /**
   * Every shuffle manager's reader takes its client from this final field, and Spark has no other
   * hook. Later Javas may refuse to write it.
   */
  public static void replace(BlockManager blocks, BlockStoreClient client)
      throws IllegalAccessException {
    CLIENT.set(blocks, client);
  }

  /**
   * The iterator that made this listener for one request; or, if that is not known, the listener.
   */
  public static Object iteratorOf(BlockFetchingListener listener) {
    return OUTERS
        .get(listener.getClass())
        .map(outer -> Members.read(outer, listener))
        .orElse(listener);
  }
}
