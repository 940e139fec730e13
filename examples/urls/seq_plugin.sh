#!/bin/sh
# A file-transfer plugin for seq://up-to/N, a file of the numbers from 1 to N.
# Usage: seq_plugin.sh -classad | -infile ORDERS -outfile REPORTS [-upload]
set -eu

if [ "$1" = -classad ]; then
  printf '%s\n' 'PluginType = "FileTransfer"' 'MultipleFileSupport = true' 'SupportedMethods = "seq"'
  exit
fi
if [ $# -gt 4 ]; then
  echo "nothing can be uploaded to seq://" >&2
  exit 1
fi

# Enough for names without quotes or backslashes. A real plugin should use a ClassAd parser.
value_of() { printf '%s\n' "$2" | sed "s/.*$1 = \"\([^\"]*\)\".*/\1/"; }

while read -r order; do
  url=$(value_of Url "$order")
  file=$(value_of LocalFileName "$order")
  seq "${url##*/}" > "$file"
  echo "[ TransferSuccess = true; TransferUrl = \"$url\"; TransferFileName = \"$file\" ]"
done < "$2" 1<> "$4"
