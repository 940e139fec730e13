#!/bin/sh
# Usage: hello.sh NUMBER NAME...
number=$1
shift
echo "Hello, $*, from job $number on $(uname -n)."
