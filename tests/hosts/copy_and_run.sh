#!/bin/sh
# Usage: copy_and_run.sh FROM TO COMMAND...   Runs COMMAND in a fresh copy, for tools that build beside the source.
set -eu
rm -rf "$2"
cp -RL "$1" "$2"
cd "$2"
shift 2
exec "$@"
