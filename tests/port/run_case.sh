#!/bin/sh
# run_case.sh PORT SCRATCH CASE: the program does and says just what the case shows.
. "$(dirname "$0")/common.sh"
awk -v to=. -f "$here/unpack.awk" "$3"

ports before after $(cat arguments)

while IFS= read -r message; do
    cut -c "1-${#message}" heard | grep -qxF -- "$message" || die "no message starts '$message': $(cat heard)"
done <messages
[ "$(wc -l <heard)" = "$(wc -l <messages)" ] || die "there are more messages than expected: $(cat heard)"
