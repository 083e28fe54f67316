# Sourced after setup.bash: runs built tests without Maven, which is slow in the guest and offline there.

# junit DEVICE|host|none JAVA_HOME MODULE TAG_EXPRESSION [CONSOLE_OPTION]...
# SPARK_FLAVOUR or HADOOP_FLAVOUR names another release to run on, as integration-tests/releases does.
# INSIDE is a command that runs the tests in its turn, once the device is there.
junit() {
  local device=() inside target=${root:?}/$3/target
  if [[ $1 != none && $1 != host ]]; then
    device=("$root/bin/with-device" "$1")
  elif [[ $1 == none ]] && compgen -G '/sys/class/infiniband/*' >/dev/null; then
    # Hides this machine's card: without a fabric, the simulated libraries find no device.
    device=(env "LD_LIBRARY_PATH=$root/test-devices/simulated/target/lib")
  fi
  local -x JAVA_HOME=$2 SPARK_HOME=$root/integration-tests/target/${SPARK_FLAVOUR:-spark}
  local -x SPARK_SCALA_VERSION=2.13 SPARK_LOCAL_IP=127.0.0.1
  local libraries flavour=${SPARK_FLAVOUR:-${HADOOP_FLAVOUR:-}}
  libraries=$(<"$target/test.classpath")
  if [[ -n $flavour ]]; then
    "$root/integration-tests/releases" "$flavour"
    libraries="$root/integration-tests/target/$flavour/jars/*":$(tr : '\n' <<<"$libraries" |
      grep -E '/(rdma-|junit-|opentest4j|assertj|byte-buddy|awaitility|hamcrest|archunit|testcontainers)[^/]*$' | paste -sd:)
  fi
  read -ra inside <<<"${INSIDE:-}"
  # What Spark's launcher would pass to a driver, and no second compiler: tests are short.
  local options=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx2g -ea:io.rdmashuffle... "-Dproject.root=$root"
    --enable-native-access=ALL-UNNAMED -XX:+IgnoreUnrecognizedVMOptions --sun-misc-unsafe-memory-access=allow
    '--add-opens=java.base/'{java.lang,java.lang.invoke,java.net,java.nio,java.util,sun.nio.ch,jdk.internal.ref}'=ALL-UNNAMED'
    "-Dlog4j2.configurationFile=$root/integration-tests/spark-conf/log4j2.properties")
  ! is_java 17 "$2" || options+=(--add-modules=ALL-SYSTEM)
  "${device[@]}" "${inside[@]}" "$2/bin/java" "${options[@]}" \
    -cp "$target/test-classes:$target/classes:$libraries" \
    org.junit.platform.console.ConsoleLauncher execute --scan-classpath "$target/test-classes" --include-tag "$4" \
    --fail-if-no-tests --disable-banner --disable-ansi-colors --details=testfeed "${@:5}" |
    grep --line-buffered -vE ':: STARTED$|^\[ +[0-9]+ containers|^$'
}
