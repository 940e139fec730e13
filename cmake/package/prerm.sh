#!/bin/sh
# The queue, the history and the node's identity stay in /var/lib/troupe, even after a purge.
set -e

if [ "$1" = remove ] && [ -z "${DPKG_ROOT:-}" ] && [ -d /run/systemd/system ]; then
  systemctl disable --now troupe.service
fi
