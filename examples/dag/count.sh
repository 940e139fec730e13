#!/bin/sh
# Prints how many primes lie from $1 to $2.
seq "$1" "$2" | factor | awk 'NF == 2 { primes++ } END { print primes }'
