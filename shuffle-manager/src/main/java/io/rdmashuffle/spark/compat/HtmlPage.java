package io.rdmashuffle.spark.compat;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.spark.ui.SparkUITab;
import org.apache.spark.ui.UIUtils;
import org.apache.spark.ui.WebUIPage;
import org.jspecify.annotations.Nullable;
import scala.Function0;
import scala.Option;
import scala.collection.immutable.Seq;
import scala.xml.Node;
import scala.xml.Unparsed;

/** The front page of a tab in Spark's UI. Each release calls only its own {@code render}. */
public final class HtmlPage extends WebUIPage implements Scala212Page {
  private static final Method FRAME =
      Members.startingWith(
          UIUtils.class.getMethods(),
          "headerSparkPage",
          SparkRelease.is3()
              ? javax.servlet.http.HttpServletRequest.class
              : jakarta.servlet.http.HttpServletRequest.class,
          String.class,
          Function0.class,
          SparkUITab.class,
          Option.class);

  private final SparkUITab tab;
  private final String title;
  private final Function<UnaryOperator<String>, String> body;

  /** {@code body} makes HTML from the request's parameters, of which a missing one is empty. */
  public HtmlPage(SparkUITab tab, String title, Function<UnaryOperator<String>, String> body) {
    super("");
    this.tab = tab;
    this.title = title;
    this.body = body;
  }

  @Override
  public Seq<Node> render(jakarta.servlet.http.HttpServletRequest request) {
    return frame(request, request::getParameter);
  }

  @Override
  public Seq<Node> render(javax.servlet.http.HttpServletRequest request) {
    return frame(request, request::getParameter);
  }

  @SuppressWarnings("unchecked")
  private Seq<Node> frame(Object request, Function<String, @Nullable String> parameters) {
    String html = body.apply(name -> Objects.requireNonNullElse(parameters.apply(name), ""));
    Function0<Node> content = () -> new Unparsed(html);
    List<Object> arguments = new ArrayList<>(List.of(request, title, content, tab, Option.empty()));
    // Flags, of which Spark 4.2 added one.
    arguments.addAll(Collections.nCopies(FRAME.getParameterCount() - arguments.size(), false));
    try {
      return (Seq<Node>) FRAME.invoke(null, arguments.toArray());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("can't frame a page in this Spark's UI", e);
    }
  }
}
