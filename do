#!/usr/bin/env bash
# Sets up, builds, tests and runs Troupe. `./do help` lists the commands.
set -euo pipefail

root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
readonly root

# Debian 12's names.
readonly build_packages=(
  g++ cmake ninja-build ccache mold libcaf-dev libboost-dev libssl-dev libfmt-dev libspdlog-dev
  libmsgpack-cxx-dev nlohmann-json3-dev libcli11-dev libleveldb-dev libpcre2-dev libcpp-jwt-dev
  libcurl4-openssl-dev ca-certificates libpq-dev prometheus-cpp-dev esbuild node-chart.js)
readonly package_packages=("${build_packages[@]}" python3 dpkg-dev patchelf)
readonly test_packages=(
  "${package_packages[@]}" libboost-test1.74-dev librapidcheck-dev iproute2 nftables git curl jq openssl
  postgresql-15 slurmctld slurmd slurm-client munge prometheus chromium chromium-driver fonts-dejavu-core
  python3-selenium python3-jsonschema python3-requests python3-websockets mandoc busybox-static faketime zsh fish tcsh)
readonly sanitizer_packages=("${test_packages[@]}" clang-16 libclang-rt-16-dev llvm-16)
readonly lint_packages=(
  "${test_packages[@]}" clang-format-16 clang-tidy-16 shellcheck flake8 mypy python3-typeshed node-typescript)
# The tests start their own of these, so none that was installed for them should run as a service.
declare -rA services=([slurmctld]=slurmctld [slurmd]=slurmd [munge]=munge [prometheus]=prometheus [postgresql-15]=postgresql)

# The most that one compiler or clang-tidy takes.
readonly job_mib=2048

usage() {
  cat <<'END'
Usage: ./do COMMAND

  run FILE [FLAG...]   Build, then run a submit file: ./do run job.sub --fit
  build                Build build/troupe
  test [FLAG...]       Build and run every test. The flags are ctest's: ./do test -R classad
  lint [FOLDER...]     Check the format, lint and types of everything, or of those folders
  format               Format all C++
  bench [WORD...]      Run every benchmark, or some: ./do bench short --jobs 2000 --slots 16 --rounds 5
  fuzz [TARGET] [SECONDS]
                       Fuzz each parser, or one, for 60 s or that long: ./do fuzz classad 600
  sanitize asan|tsan [FLAG...]
                       Run the tests under the address and undefined-behaviour sanitizers, or the thread sanitizer
  package              Write two Debian packages and a tarball to build/packages
  reference            Write docs/reference.md anew from the code
  setup                Only install what all of these need

On Debian 12, each command first installs the packages that it lacks, as root or through sudo.
Elsewhere it lists them. CMAKE_BUILD_PARALLEL_LEVEL sets the number of parallel jobs.
END
}

say() { printf 'do: %s\n' "$*" >&2; }

fail() {
  say "$@"
  exit 1
}

is_debian_12() {
  grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

need_packages() {
  if ! is_debian_12; then
    say "this is not Debian 12, so nothing is installed. Troupe needs what Debian calls: $*"
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  say "installing ${missing[*]}"
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null || ! sudo true; then
      say "that needs root or sudo, so going on without them. As root, run:"
      say "  apt-get update && apt-get install --no-install-recommends ${missing[*]}"
      return
    fi
    as_root=(sudo)
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  # One broken source fails the update, though Debian's own lists may have arrived.
  "${apt[@]}" update >&2 </dev/null || say "apt-get update failed; trying with the lists that are there"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 </dev/null ||
    fail "could not install ${missing[*]}"
  [[ -d /run/systemd/system ]] || return 0
  for package in "${missing[@]}"; do
    [[ -z ${services[$package]-} ]] || "${as_root[@]}" systemctl disable --now "${services[$package]}"
  done
}

# Debian 12 has no Apptainer. The tests of containers run it as other accounts, and are skipped without it.
need_apptainer() {
  command -v apptainer >/dev/null && return
  local folder=$root/build/apptainer
  ((EUID != 0)) || folder=/opt/apptainer
  if [[ ! -x $folder/bin/apptainer ]] && command -v micromamba >/dev/null; then
    say "installing Apptainer into $folder"
    micromamba create -q -y -p "$folder" -c conda-forge apptainer >&2 || say "could not install Apptainer"
  fi
  PATH+=:$folder/bin
}

need_programs() {
  local program
  for program; do
    command -v "$program" >/dev/null || fail "cannot go on without $program"
  done
}

# As many as there are cores, if the memory of the machine and of its container allows.
parallel_jobs() {
  local mib limit cores
  mib=$(awk '/^MemAvailable:/ { print int($2 / 1024) }' /proc/meminfo)
  limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null) || true
  if [[ $limit =~ ^[0-9]+$ ]] && ((limit >> 20 < mib)); then mib=$((limit >> 20)); fi
  cores=$(nproc)
  if ((mib / job_mib < cores)); then cores=$((mib < job_mib ? 1 : mib / job_mib)); fi
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}"
}

# configure PRESET [OPTION...]
configure() {
  need_programs cmake ninja
  cmake -S "$root" --preset "$@" --log-level=WARNING >/dev/null
}

build_target() {
  cmake --build "$root/build" --parallel "$(parallel_jobs)" --target "$1" >&2
}

do_build() {
  need_packages "${build_packages[@]}"
  [[ -f $root/build/build.ninja ]] || configure release -DTROUPE_TESTS=OFF
  build_target troupe
}

build_with_tests() {
  need_packages "${test_packages[@]}"
  configure release -DTROUPE_TESTS=ON
  build_target "$1"
}

do_run() {
  (($# > 0)) || fail "run needs a submit file: ./do run FILE"
  # A slip of the finger should not cost a whole build.
  [[ $1 == -* || $1 == *=* || -e $1 ]] || fail "there is no file $1 in $PWD"
  do_build
  exec "$root/build/troupe" run "$@"
}

do_test() {
  build_with_tests tests
  need_apptainer
  cd "$root"
  ctest --preset release --parallel "$(parallel_jobs)" --no-tests=error "$@"
}

do_bench() {
  build_with_tests troupe_bench
  exec "$root/build/tests/troupe_bench" "$@"
}

do_fuzz() {
  local target targets=("$root"/tests/fuzz/seeds/*)
  if [[ ${1-} == [a-z]* ]]; then
    [[ -d $root/tests/fuzz/seeds/$1 ]] || fail "there is no target '$1'; there are ${targets[*]##*/}"
    targets=("$1")
    shift
  fi
  [[ $# -le 1 && ${1-60} =~ ^[1-9][0-9]*$ ]] || fail "fuzz takes a target and seconds: ./do fuzz classad 600"
  need_packages "${sanitizer_packages[@]}"
  configure fuzz
  cmake --build "$root/build/fuzz" --parallel "$(parallel_jobs)" --target troupe_fuzz >&2
  for target in "${targets[@]##*/}"; do
    "$root/tests/fuzz/engine/run.sh" "$root/build/fuzz" "$target" "${1-60}"
  done
}

# Where the reports go is set in tests/sanitizers/options.cpp.
do_sanitize() {
  [[ ${1-} == [at]san ]] || fail "sanitize takes asan or tsan: ./do sanitize asan -R faults"
  need_packages "${sanitizer_packages[@]}"
  need_apptainer
  configure "$1"
  cmake --build "$root/build/$1" --parallel "$(parallel_jobs)" --target tests >&2
  local began=$root/build/$1/began reports status=0
  touch "$began"
  cd "$root"
  ctest --preset "$@" --parallel "$(parallel_jobs)" --no-tests=error || status=$?
  # A process that cannot start the symbolizer says so, also for a race that is suppressed.
  reports=$(find /tmp -maxdepth 1 -name 'troupe-sanitizer.*' -newer "$began" -exec grep -qv 'WARNING: .* symbolizer' {} \; -print)
  [[ -z $reports ]] || fail "the sanitizer wrote these reports:"$'\n'"$reports"
  return "$status"
}

do_package() {
  need_packages "${package_packages[@]}"
  do_build
  "$root/cmake/package.sh" "$root/build"
}

do_reference() {
  build_with_tests reference
}

# source_files PATTERN FOLDER...
source_files() {
  find "${@:2}" -mindepth 1 \( -name build -o -name '.*' \) -prune -o -name "$1" -print0
}

do_setup() {
  need_packages "${lint_packages[@]}"
}

do_format() {
  need_packages clang-format-16
  need_programs clang-format-16
  source_files '*.[ch]pp' "$root" | xargs -0r clang-format-16 -i
}

# The lint preset's units for the folders. Most are generated, under the folder's twin in build/lint.
tidy_units() {
  local unit folder
  sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$root/build/lint/compile_commands.json" | while read -r unit; do
    for folder; do
      if [[ ${unit/#"$root/build/lint"/"$root"} == "$folder"/* && $unit != */CMakeFiles/pch_* ]]; then
        printf '%s\0' "$unit"
        break
      fi
    done
  done
}

# Prints a unit's findings in one piece, since several run at once.
tidy_unit() {
  local findings
  # The commands are GCC's, so Clang does not know all of their flags. Templates that nothing uses, which are most of
  # the libraries' headers, are left unparsed: that halves the time.
  findings=$(clang-tidy-16 --quiet -p "$1" --extra-arg=-Wno-unknown-warning-option \
    --extra-arg=-fdelayed-template-parsing "$2" 2>&1) && return
  printf '%s\n' "$findings"
  return 1
}

# By their paths, since another Python's may come first on the PATH.
lint_python() {
  source_files '*.py' "$@" | xargs -0r /usr/bin/flake8 --config "$root/setup.cfg" &&
    source_files '*.py' "$@" | { grep -zvF "$root/tests/" || true; } |
    xargs -0r -n1 /usr/bin/mypy --no-error-summary --config-file "$root/setup.cfg"
}

lint_dashboard() {
  local folder web=$root/actors/gateway/web
  for folder; do
    [[ $web/ == "$folder"/* ]] || continue
    command -v npx >/dev/null || need_packages npm
    "$web/check.sh"
    return
  done
}

do_lint() {
  local folder folders=() failed=()
  for folder in "${@:-$root}"; do
    [[ -d $folder ]] || folder=$root/$folder
    [[ -d $folder && $(realpath "$folder")/ == "$root"/* ]] || fail "$folder is not a folder of Troupe's"
    folders+=("$(realpath "$folder")")
  done
  do_setup
  need_programs clang-format-16 clang-tidy-16 shellcheck

  source_files '*.[ch]pp' "${folders[@]}" | xargs -0r clang-format-16 --dry-run --Werror ||
    failed+=("clang-format (./do format mends this)")
  source_files '*.sh' "${folders[@]}" | xargs -0 shellcheck "$root/do" "$root/.ci/run" || failed+=(shellcheck)
  lint_python "${folders[@]}" || failed+=("flake8 or mypy")
  lint_dashboard "${folders[@]}" || failed+=("tsc or Biome")
  configure lint
  export -f tidy_unit
  tidy_units "${folders[@]}" |
    xargs -0r -n1 -P"$(parallel_jobs)" bash -c 'tidy_unit "$@"' - "$root/build/lint" || failed+=(clang-tidy)

  ((${#failed[@]} == 0)) || fail "lint failed: ${failed[*]}"
  say "lint passed"
}

command=${1:-help}
case $command in
  run | test | lint | bench | fuzz | sanitize) "do_$command" "${@:2}" ;;
  build | format | setup | package | reference)
    (($# == 1)) || fail "$command takes no argument"
    "do_$command"
    ;;
  help | -h | --help) usage ;;
  *) fail "there is no command '$command'; ./do help lists them" ;;
esac
