#!/bin/sh
# Stands in for a mail program: it keeps the last message in results/mail.txt.
kept=$(dirname "$0")/results/mail.txt
{ echo "mail $*"; cat; } > "$kept.$$"
mv "$kept.$$" "$kept"
