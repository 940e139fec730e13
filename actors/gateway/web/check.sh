#!/bin/sh
# Checks the dashboard's types, lint and format. With --write, it also mends what it can.
# Needs Debian's node-typescript, node-chart.js and npm, which fetches Biome once.
set -eu
cd "$(dirname "$0")"
tsc --project .
npx --yes @biomejs/biome@2.4.10 check --error-on-warnings "$@" .
