#!/bin/sh
# Usage: sweep.sh RATE STEPS
set -eu
echo "Iterating $2 times at the rate $1, from each of $(wc -l < starts.txt) starts."
awk -v rate="$1" -v steps="$2" -f lyapunov.awk starts.txt > exponent.csv
