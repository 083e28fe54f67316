package org.apache.spark.shuffle.rdma;

import jakarta.servlet.http.HttpServletRequest;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.ui.SparkUI;
import org.apache.spark.ui.SparkUITab;
import org.apache.spark.ui.UIUtils;
import org.apache.spark.ui.WebUIPage;
import scala.Function0;
import scala.Option;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.xml.Node;
import scala.xml.Unparsed;

/** Puts the {@link StatsPage} into the Spark UI. */
final class RdmaTab extends SparkUITab {
  RdmaTab(SparkUI ui, ClusterStats stats) {
    super(ui, "rdma");
    attachPage(
        new WebUIPage("") {
          @Override
          public Seq<Node> render(HttpServletRequest request) {
            String page = Objects.requireNonNullElse(request.getParameter("page"), "");
            String html =
                new StatsPage(stats)
                    .render(
                        Objects.requireNonNullElse(request.getParameter("find"), ""),
                        page.matches("\\d{1,6}") ? Integer.parseInt(page) : 1);
            return framed(
                request,
                () -> CollectionConverters.asScala(List.<Node>of(new Unparsed(html))).toList());
          }
        });
  }

  @Override
  public String name() {
    return "RDMA";
  }

  /** By reflection, because Spark 4.2 added one more flag to the end of the arguments. */
  @SuppressWarnings("unchecked")
  private Seq<Node> framed(HttpServletRequest request, Function0<Seq<Node>> content) {
    Method frame =
        Stream.of(UIUtils.class.getMethods())
            .filter(method -> method.getName().equals("headerSparkPage"))
            .findFirst()
            .orElseThrow();
    List<Object> arguments =
        new ArrayList<>(List.of(request, "RDMA Shuffle", content, this, Option.empty()));
    arguments.addAll(Collections.nCopies(frame.getParameterCount() - arguments.size(), false));
    try {
      return (Seq<Node>) frame.invoke(null, arguments.toArray());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("can't frame a page in this Spark's UI", e);
    }
  }
}
