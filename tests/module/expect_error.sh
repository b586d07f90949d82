#!/bin/sh
# Usage: expect_error.sh WORDS COMMAND...   Succeeds if COMMAND fails, and says WORDS in an error or its candidates.
words=$1
shift
if output=$(LC_ALL=C "$@" 2>&1); then
    echo "this should have failed: $*"
    exit 1
fi
printf '%s\n' "$output" | grep -e error -e 'note: candidate' | grep -F -e "$words" || {
    printf 'no error says "%s":\n%s\n' "$words" "$output"
    exit 1
}
