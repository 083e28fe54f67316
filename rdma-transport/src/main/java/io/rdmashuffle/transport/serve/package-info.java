/** Answers LOCATE and PUSH. READs never come here. Uses connection and the packages below it. */
@NullMarked
package io.rdmashuffle.transport.serve;

import org.jspecify.annotations.NullMarked;
