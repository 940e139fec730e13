#!/usr/bin/env bash
# Usage: run.sh BUILD_FOLDER TARGET SECONDS
# Grows BUILD_FOLDER/corpus/TARGET. An input that fails is left in BUILD_FOLDER/findings.
set -euo pipefail

build=$1 target=$2 seconds=$3
fuzz=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/..
mkdir -p "$build/corpus/$target" "$build/findings"
# Some targets write each input to a file, and on a disk they would mostly wait.
export TMPDIR=/dev/shm
export UBSAN_OPTIONS=${UBSAN_OPTIONS:-halt_on_error=1:print_stacktrace=1}
exec "$build/troupe_fuzz" "--target=$target" "-max_total_time=$seconds" -max_len=4096 -timeout=120 \
  -entropic_scale_per_exec_time=1 -print_final_stats=1 "-artifact_prefix=$build/findings/$target-" \
  "$build/corpus/$target" "$fuzz/seeds/$target"
