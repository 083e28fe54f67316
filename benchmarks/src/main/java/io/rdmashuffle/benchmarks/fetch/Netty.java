package io.rdmashuffle.benchmarks.fetch;

import io.rdmashuffle.spark.compat.ReadAheadResolver;
import io.rdmashuffle.transport.api.MapOutputStore.OutputFiles;
import java.io.File;
import java.lang.reflect.Proxy;
import java.util.function.BiFunction;
import org.apache.spark.SparkConf;
import org.apache.spark.network.BlockDataManager;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.netty.NettyBlockTransferService;
import org.apache.spark.serializer.JavaSerializer;
import org.apache.spark.serializer.SerializerManager;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.storage.BlockId;
import scala.Option;

/** Stock Spark's block transfer service and index reader, without the rest of an executor. */
public final class Netty {
  private Netty() {}

  /** With {@code readsAhead}, it serves as in the plugin's executors. */
  public static NettyBlockTransferService start(
      String address, BiFunction<Integer, Long, OutputFiles> outputs, boolean readsAhead) {
    SparkConf conf = new SparkConf().set("spark.app.id", "benchmark");
    IndexShuffleBlockResolver resolver =
        new IndexShuffleBlockResolver(conf) {
          @Override
          public File getDataFile(int shuffleId, long mapId, Option<String[]> folders) {
            return outputs.apply(shuffleId, mapId).data().toFile();
          }

          @Override
          public File getIndexFile(int shuffleId, long mapId, Option<String[]> folders) {
            return outputs.apply(shuffleId, mapId).index().toFile();
          }
        };
    NettyBlockTransferService service =
        new NettyBlockTransferService(
            conf,
            new org.apache.spark.SecurityManager(
                conf,
                Option.empty(),
                org.apache.spark.SecurityManager.$lessinit$greater$default$3()),
            new SerializerManager(new JavaSerializer(conf), conf),
            address,
            address,
            0,
            Runtime.getRuntime().availableProcessors(),
            null);
    // A fetch calls only getLocalBlockData.
    service.init(
        (BlockDataManager)
            Proxy.newProxyInstance(
                Netty.class.getClassLoader(),
                new Class<?>[] {BlockDataManager.class},
                (self, method, ids) -> {
                  ManagedBuffer block = resolver.getBlockData((BlockId) ids[0], Option.empty());
                  return readsAhead ? ReadAheadResolver.readAhead(block) : block;
                }));
    return service;
  }
}
