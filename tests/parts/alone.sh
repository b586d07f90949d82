#!/bin/sh
# Usage: alone.sh 'PART;PART;...' COMPILER FLAGS...   Each part compiles with nothing before it.
set -eu
parts=$(echo "$1" | tr ';' ' ')
shift
test -n "$parts"
for part in $parts; do
    printf '#include "%s"\ntypedef int not_empty;\n' "$part" | "$@" - || { echo "in $part"; exit 1; }
done
