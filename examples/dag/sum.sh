#!/bin/sh
# Adds up the counts of the nodes that $1 lists with commas.
total=0
for node in $(echo "$1" | tr , ' '); do
  count=$(cat "results/$node.count") || exit
  total=$((total + count))
done
echo "$total primes"
