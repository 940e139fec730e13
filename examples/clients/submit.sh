#!/usr/bin/env bash
# Usage: submit.sh SUBMIT_FILE [INPUT...]
set -euo pipefail

api() {
  local route=$1
  shift
  # From a file, so that the token does not show in `ps`.
  curl -sS --fail-with-body ${TROUPE_AUTHORITY:+--cacert "$TROUPE_AUTHORITY"} \
    -H @<(echo "Authorization: Bearer $TROUPE_TOKEN") "$TROUPE_URL$route" "$@"
}

# Prints what the filter takes from the answer, or fails with the gateway's error.
ask() {
  local filter=$1
  shift
  api "$@" | jq -r "if .error then .error + \"\\n\" | halt_error else $filter end"
}

encode() { jq -rn --arg path "$1" '$path | @uri'; }

spool=$(ask .spool /v1/spools -X POST)
for input in "${@:2}"; do
  ask empty "/v1/spools/$spool/files/$(encode "$input")" -T "$input"
done
cluster=$(jq -Rs --arg spool "$spool" --arg name "$1" '{text: ., $spool, $name}' "$1" |
  ask .cluster /v1/submissions --data-binary @-)
echo "Submitted cluster $cluster"

while states=$(ask '.jobs[].JobStatus' "/v1/jobs?ids=$cluster&projection=JobStatus") || exit; [[ $states == *[12]* ]]; do
  sleep 1
done

after=
while :; do
  page=$(ask . "/v1/jobs/$cluster/files?after=$(encode "$after")")
  jq -r '.files[] | select(.result).name' <<<"$page" | while IFS= read -r name; do
    api "/v1/jobs/$cluster/files/$(encode "$name")" --create-dirs -o "./$name"
    echo "Fetched $name"
  done
  after=$(jq -r '.next // empty' <<<"$page")
  [[ $after ]] || break
done
# This is refused while a job is held.
ask empty "/v1/spools/$spool" -X DELETE
