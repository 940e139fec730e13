#!/bin/sh
# Usage: flaky.sh LIMIT FAILURES
# Counts the primes below LIMIT, after failing FAILURES times as a job on an unreliable service would.
set -eu

# A job can read its own ad.
earlier=$(awk '$1 == "NumJobCompletions" { print $3 }' "$_CONDOR_JOB_AD")
if [ "$earlier" -lt "$2" ]; then
  echo "try $((earlier + 1)): pretending that the licence server is down" >&2
  exit 75
fi

primes=$(seq 2 $(($1 - 1)) | factor | awk 'NF == 2' | wc -l)
echo "$primes primes below $1, on try $((earlier + 1))"
