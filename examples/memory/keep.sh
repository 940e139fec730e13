#!/bin/sh
# Keeps $1 MB of memory for two seconds: dd fills its buffer, and then waits for a reader that never reads.
# shellcheck disable=SC2216
dd if=/dev/zero bs="$1"M count=1 2>/dev/null | sleep 2
echo "kept $1 MB within a request of $(sed -n 's/^RequestMemory = //p' "$_CONDOR_JOB_AD") MB"
