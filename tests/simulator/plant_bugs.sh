#!/bin/bash
# Shows that the simulator's checks can fail: plants one bug at a time in the sources, builds, runs seeds until one
# fails, and takes the bug out again.
#
# Usage: plant_bugs.sh BUILD_FOLDER [BUG...]
set -euo pipefail

build=$(realpath "${1:?give the build folder}")
readonly build wanted=" ${*:2} " most_seeds=2000
cd "$(dirname "$0")/../.."
original=$(mktemp)
planted_in=
missed=0

take_out() {
  [[ -z $planted_in ]] || cat "$original" >"$planted_in"
  planted_in=
}
trap 'take_out; rm "$original"' EXIT

# plant BUG FILE RIGHT_TEXT WRONG_TEXT
plant() {
  [[ $wanted == "  " || $wanted == *" $1 "* ]] || return 0
  local text verdict
  text=$(<"$2")
  if [[ $text != *"$3"* ]]; then
    echo "$1: $2 no longer has '$3'" >&2
    exit 2
  fi
  cp "$2" "$original"
  planted_in=$2
  printf '%s\n' "${text/"$3"/"$4"}" >"$2"
  cmake --build "$build" --target simulate >&2
  take_out
  if verdict=$("$build/tests/simulate" --stop 1 "$most_seeds"); then
    echo "$1: NOT CAUGHT in $most_seeds seeds"
    missed=1
  else
    echo "$1: ${verdict%%$'\n'*}"
  fi
}

plant skipped-sync actors/queue/server/server.cpp \
  'when_durable(queue_->has_changes(),' 'when_durable(false,'
plant ignored-epoch actors/execute/slot.cpp \
  'attempt->job != request.job || attempt->epoch != request.epoch || ' ''
plant short-wait actors/queue/claim/shadow.cpp \
  'lease_ + lease_margin(lease_)' 'lease_ - lease_margin(lease_)'
plant thawed-by-crash actors/queue/state/recovery.cpp \
  'found.jobs.put(frozen(*row, leaving.name));' ''
plant unchecked-log actors/queue/server/log_writer.cpp \
  'tried_from.has_value()' 'false'
plant borrowed-claim actors/queue/claim/submitter.cpp \
  '!= claim.terms.limits) return false;' '!= claim.terms.limits) return true;'
plant kept-id actors/queue/move/arrival_desk.cpp \
  'reclaim({ended.cluster, proc}, ended.queued,' 'reclaim({ended.cluster, proc}, 0,'

cmake --build "$build" --target simulate >&2
exit "$missed"
