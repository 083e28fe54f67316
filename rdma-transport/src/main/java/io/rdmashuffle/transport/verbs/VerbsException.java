package io.rdmashuffle.transport.verbs;

import static io.rdmashuffle.transport.verbs.Constants.EADDRINUSE;
import static io.rdmashuffle.transport.verbs.Constants.EFAULT;
import static io.rdmashuffle.transport.verbs.Constants.ENOENT;
import static io.rdmashuffle.transport.verbs.Constants.ENOMEM;
import static io.rdmashuffle.transport.verbs.Constants.EPERM;

import java.io.IOException;

/** A native call that failed. */
public final class VerbsException extends IOException {
  private static final long serialVersionUID = 1;

  private final int errno;

  VerbsException(String message, int errno) {
    super(message);
    this.errno = errno;
  }

  /** How registration reports the memlock limit; a limit of zero gives EPERM. */
  public boolean isOutOfMemory() {
    return errno == ENOMEM || errno == EPERM;
  }

  /** How kernels up to 6.1 refuse to pin a read-only mapping. */
  public boolean isBadAddress() {
    return errno == EFAULT;
  }

  public boolean isMissingFile() {
    return errno == ENOENT;
  }

  public boolean isAddressInUse() {
    return errno == EADDRINUSE;
  }
}
