#!/bin/sh
# Usage: build_twice.sh FROM TO COMMAND...
#
# Builds a copy of an example with COMMAND, edits a header that no build file names, and builds again. An object that
# was left stale would disagree with the others about that header's structs, and no launch could tell.
set -eu
rm -rf "$2"
cp -RL "$1" "$2"
cd "$2"
shift 2

mark() { echo "__attribute__((used)) static const char mark[] = \"the $1 header\";" > types/model.h; }
objects_with() { grep -rl --include='*.o' "the $1 header" . | wc -l; }

mkdir types
echo '#include "types/model.h"' >> kernels.h
mark old
"$@"
[ "$(objects_with old)" -eq 2 ]
mark new
"$@"
[ "$(objects_with new)" -eq 2 ] || { echo "an object was not rebuilt"; exit 1; }
