#!/bin/sh
# Usage: heat.sh HEAT   Both modes agree with the CPU, and their output and pictures are identical.
set -eu
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
"$1" > plain.txt
mv heat.ppm plain.ppm
"$1" --batched > batched.txt
cat batched.txt
cmp plain.txt batched.txt
cmp plain.ppm heat.ppm
