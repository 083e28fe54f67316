package io.rdmashuffle.transport.api;

import java.util.ResourceBundle;

/** This release. Not from the manifest, which an application's own fat jar would replace. */
public final class Version {
  public static final String NUMBER =
      ResourceBundle.getBundle("io.rdmashuffle.transport.api.version").getString("version");

  private Version() {}
}
