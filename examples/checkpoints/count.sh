#!/bin/sh
# Usage: count.sh LIMIT STRETCH PAUSE
# Counts the primes up to LIMIT. Each run does one STRETCH, and takes PAUSE seconds longer than it needs.
set -eu

reached=0 primes=0
if [ -e place ]; then read -r reached primes < place; fi

primes=$((primes + $(seq $((reached + 1)) $((reached + $2)) | factor | awk 'NF == 2' | wc -l)))
reached=$((reached + $2))
sleep "$3"
echo "$primes primes up to $reached"

echo "$reached $primes" > place
if [ "$reached" -lt "$1" ]; then exit 85; fi
