package io.rdmashuffle.mapreduce;

import io.rdmashuffle.transport.ServiceDirectory;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Duration;
import javax.crypto.SecretKey;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.security.SecureShuffleUtils;

/**
 * Asks a NodeManager, on its shuffle port, where it serves a job over RDMA. The answer needs no
 * signature: whoever listens there must prove the secret before a connection is used.
 *
 * <pre>GET /rdma/JOB, with the path's HMAC under the shuffle secret in UrlHash</pre>
 */
record EndpointQuestion(JobID job, SecretKey secret, Duration timeout)
    implements ServiceDirectory.Question<String> {
  static final String PATH = "/rdma/";
  private static final int MAX_ANSWER_BYTES = 1024;

  @Override
  public byte[] ask(String hostAndPort) throws IOException {
    HttpURLConnection http =
        (HttpURLConnection)
            URI.create("http://" + hostAndPort + PATH + job).toURL().openConnection();
    try {
      http.setConnectTimeout((int) timeout.toMillis());
      http.setReadTimeout((int) timeout.toMillis());
      http.setRequestProperty(
          SecureShuffleUtils.HTTP_HEADER_URL_HASH,
          SecureShuffleUtils.hashFromString(PATH + job, secret));
      // What a stock NodeManager says.
      if (http.getResponseCode() == HttpURLConnection.HTTP_BAD_REQUEST) {
        return ServiceDirectory.noRdma();
      }
      try (InputStream answer = http.getInputStream()) {
        return answer.readNBytes(MAX_ANSWER_BYTES);
      }
    } finally {
      http.disconnect();
    }
  }
}
