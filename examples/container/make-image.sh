#!/bin/sh
# Makes the folder $1 an image of a few MB, from the busybox of Debian's busybox-static.
set -eu
mkdir -p "$1/bin" "$1/etc"
cp /bin/busybox "$1/bin"
for name in $(/bin/busybox --list); do
  [ "$name" = busybox ] || ln -sf busybox "$1/bin/$name"
done
echo tiny >"$1/etc/tiny"
