package io.rdmashuffle.spark.compat;

import javax.servlet.http.HttpServletRequest;
import scala.collection.Seq;
import scala.xml.Node;

/** Has the compiler add {@code render} with the return type that it has under Scala 2.12. */
interface Scala212Page {
  Seq<Node> render(HttpServletRequest request);
}
