#!/bin/sh
# The service is never enabled or started here: the admin configures the node first.
set -e

if [ "$1" = configure ] && [ -z "${DPKG_ROOT:-}" ] && [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  # A reload moves a running node to the new program, while its jobs run on.
  if systemctl --quiet is-active troupe.service; then
    systemctl reload troupe.service || echo "The node may still run the old program; 'troupe restart' says why." >&2
  fi
fi
