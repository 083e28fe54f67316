package io.rdmashuffle.mapreduce;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalDirAllocator;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.AMFeedback;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.MROutputFiles;
import org.apache.hadoop.mapred.MapTaskCompletionEventsUpdate;
import org.apache.hadoop.mapred.RawKeyValueIterator;
import org.apache.hadoop.mapred.ReduceTask;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.ShuffleConsumerPlugin;
import org.apache.hadoop.mapred.TaskAttemptID;
import org.apache.hadoop.mapred.TaskCompletionEvent;
import org.apache.hadoop.mapred.TaskStatus;
import org.apache.hadoop.mapred.TaskUmbilicalProtocol;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.util.Progress;

/** A reduce task without YARN around it, and an application master whose maps have finished. */
final class Reducer {
  final Counters counters = new Counters();

  /** The maps that the master would be asked to run again. */
  final List<TaskAttemptID> blamed = new CopyOnWriteArrayList<>();

  int polls;
  boolean masterIsDown;
  BooleanSupplier lastMapHasEnded = () -> true;

  private final MapFiles job;
  private final List<TaskCompletionEvent> finished = new ArrayList<>();

  /** The maps are dealt to the hosts in turn. */
  Reducer(MapFiles job, String... hosts) {
    this.job = job;
    for (int map = 0; map < job.conf.getNumMapTasks(); map++) {
      finished.add(
          new TaskCompletionEvent(
              map,
              MapFiles.attempt(TaskType.MAP, map),
              map,
              true,
              TaskCompletionEvent.Status.SUCCEEDED,
              "http://" + hosts[map % hosts.length]));
    }
  }

  /** Fails unless every key arrives in order, and no fetch was reported as failed. */
  Reducer run(ShuffleConsumerPlugin<Object, Object> consumer)
      throws IOException, InterruptedException {
    consumer.init(context());
    RawKeyValueIterator merged = consumer.run();
    List<String> keys = new ArrayList<>();
    while (merged.next()) {
      keys.add(Text.readString(merged.getKey()));
    }
    merged.close();
    consumer.close();
    assertThat(keys.equals(job.keys)).as("the merge gives the maps' keys, sorted").isTrue();
    assertThat(counter("failed").getValue()).isZero();
    assertThat(blamed).isEmpty();
    return this;
  }

  long rdmaBytes() {
    return counters.findCounter("RdmaShuffle", "RDMA_BYTES_READ").getValue();
  }

  long tcpBytes() {
    return counters.findCounter("RdmaShuffle", "TCP_BYTES_READ").getValue();
  }

  long bytesBeforeRdma() {
    return counters.findCounter("RdmaShuffle", "TCP_BYTES_BEFORE_RDMA").getValue();
  }

  /** By Hadoop's own count. */
  long shuffledBytes() {
    return counter("bytes").getValue();
  }

  Counters.Counter counter(String name) {
    return counters.findCounter("task", name);
  }

  ShuffleConsumerPlugin.Context<Object, Object> context() throws IOException {
    TaskAttemptID id = MapFiles.attempt(TaskType.REDUCE, MapFiles.REDUCER);
    ReduceTask task = new ReduceTask("", id, MapFiles.REDUCER, finished.size(), 1);
    task.setShuffleSecret(MapFiles.SECRET);
    MROutputFiles files = new MROutputFiles();
    files.setConf(job.conf);
    return new ShuffleConsumerPlugin.Context<>(
        id,
        job.conf,
        FileSystem.getLocal(job.conf),
        standIn(
            TaskUmbilicalProtocol.class,
            (self, method, words) ->
                method.getName().equals("getMapCompletionEvents")
                    ? events((Integer) words[1], (Integer) words[2])
                    : taskFound()),
        new LocalDirAllocator(MRConfig.LOCAL_DIR),
        standIn(
            Reporter.class,
            (self, method, words) ->
                method.getName().equals("getCounter")
                    ? counters.findCounter((String) words[0], (String) words[1])
                    : null),
        job.codec(),
        null,
        null,
        counter("spilled"),
        counter("combined"),
        counter("maps"),
        counter("bytes"),
        counter("failed"),
        counter("merged"),
        new Status(),
        new Progress(),
        new Progress(),
        task,
        files,
        null);
  }

  private MapTaskCompletionEventsUpdate events(int from, int limit) throws IOException {
    polls++;
    if (masterIsDown) {
      throw new IOException("the master is down");
    }
    int ended = finished.size() - (lastMapHasEnded.getAsBoolean() ? 0 : 1);
    return new MapTaskCompletionEventsUpdate(
        finished.stream().limit(ended).skip(from).limit(limit).toArray(TaskCompletionEvent[]::new),
        false);
  }

  private static AMFeedback taskFound() {
    AMFeedback feedback = new AMFeedback();
    feedback.setTaskFound(true);
    return feedback;
  }

  static <T> T standIn(Class<T> type, InvocationHandler answers) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, answers));
  }

  private final class Status extends TaskStatus {
    @Override
    public boolean getIsMap() {
      return false;
    }

    @Override
    public void addFetchFailedMap(TaskAttemptID map) {
      blamed.add(map);
    }
  }
}
