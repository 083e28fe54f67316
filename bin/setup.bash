# Sourced by the commands in bin/: finds or installs what they need.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/rdma-shuffle

step() { printf '\n==> [%d:%02d] %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$*" >&2; }

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

is_debian_12() { grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    command -v sudo >/dev/null || fail "this needs root, and there is no sudo: $*"
    sudo "$@"
  fi
}

# Each argument is PACKAGE=PROOF: a Debian package, and a command or file pattern that shows it is there.
need_packages() {
  local entry missing=()
  for entry in "$@"; do
    PATH=$PATH:/usr/sbin:/sbin command -v "${entry#*=}" >/dev/null || compgen -G "${entry#*=}" >/dev/null ||
      missing+=("${entry%%=*}")
  done
  ((${#missing[@]})) || return 0
  is_debian_12 || fail "install your system's equivalents of these Debian packages: ${missing[*]}"
  step "Installing system packages: ${missing[*]}"
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# need_conda NAME COMMAND PACKAGE...: puts conda-forge's packages into the cache unless COMMAND is there, and on the PATH.
need_conda() {
  if [[ ! -x $cache/$1/bin/$2 ]]; then
    command -v micromamba >/dev/null || fail "this needs micromamba, to install from conda-forge: ${*:3}"
    micromamba create --yes --quiet --prefix "$cache/$1" --channel conda-forge "${@:3}"
  fi
  PATH=$cache/$1/bin:$PATH
}

is_java() { grep -qsE "^JAVA_VERSION=\"$1[.\"]" "$2/release"; }

# Prints the home of a Java of that major version which has the given tool, or fails.
find_java() {
  local home
  for home in "${JAVA_HOME:-}" "$(dirname "$(dirname "$(readlink -f "$(command -v "$2")")")")" \
    /usr/lib/jvm/* /opt/*jdk* "$HOME"/.sdkman/candidates/java/* "$HOME"/.jdks/* "$cache"/jdk*/lib/jvm; do
    if [[ -x $home/bin/$2 ]] && is_java "$1" "$home"; then
      readlink -f "$home"
      return
    fi
  done 2>/dev/null
  return 1
}

# As find_java for a JDK, but gets a missing one from conda-forge.
need_java() {
  find_java "$1" javac && return
  command -v micromamba >/dev/null ||
    fail "this needs JDK $1. Install micromamba, with which it is fetched, or set JAVA_HOME to such a JDK"
  step "Installing JDK $1 into $cache"
  need_conda "jdk$1" javac "openjdk=$1" >&2
  find_java "$1" javac
}

use_jdk_25() {
  JAVA_HOME=$(need_java 25)
  export JAVA_HOME PATH=$JAVA_HOME/bin:$PATH
}

maven() {
  need_packages maven=mvn
  # A build is too short for the second compiler to pay.
  MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC --sun-misc-unsafe-memory-access=allow ${MAVEN_OPTS:-}" \
    mvn --batch-mode --no-transfer-progress --file "${POM:-$root/pom.xml}" "$@"
}
