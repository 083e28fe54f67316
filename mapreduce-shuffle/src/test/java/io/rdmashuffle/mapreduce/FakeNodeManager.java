package io.rdmashuffle.mapreduce;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.hadoop.mapreduce.security.SecureShuffleUtils;

/** A shuffle port that always gives one answer. */
final class FakeNodeManager implements AutoCloseable {
  /** The method, the path and the UrlHash of each. */
  final List<String> requests = new CopyOnWriteArrayList<>();

  final String address;
  private final HttpServer server = HttpServer.create();

  FakeNodeManager(int status, byte... body) throws IOException {
    server.bind(new InetSocketAddress("localhost", 0), 0);
    server.createContext(
        "/",
        exchange -> {
          String hash = exchange.getRequestHeaders().getFirst("UrlHash");
          requests.add(
              String.join(
                  " ", exchange.getRequestMethod(), exchange.getRequestURI().toString(), hash));
          // What Hadoop's fetcher checks.
          Headers reply = exchange.getResponseHeaders();
          reply.add("ReplyHash", SecureShuffleUtils.hashFromString(hash, MapFiles.SECRET));
          reply.add("name", "mapreduce");
          reply.add("version", "1.0.0");
          exchange.sendResponseHeaders(status, 0);
          exchange.getResponseBody().write(body);
          exchange.close();
        });
    server.start();
    address = "localhost:" + server.getAddress().getPort();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
