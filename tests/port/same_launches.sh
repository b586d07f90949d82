#!/bin/sh
# same_launches.sh BEFORE AFTER: two programs built on observe.c print the same.
set -eu
before=$("$1")
after=$("$2")
[ "$before" = "$after" ] || { printf 'before:\n%s\nafter:\n%s\n' "$before" "$after"; exit 1; }
echo "$after" | wc -l | sed 's/$/ launches agree/'
