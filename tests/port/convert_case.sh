#!/bin/sh
# convert_case.sh PORT DIRECTORY CASE: unpacks a case, and converts a copy in DIRECTORY/ported.
. "$(dirname "$0")/common.sh"
awk -v to=. -f "$here/unpack.awk" "$3"
cp -R before ported
cd ported
exits 0 "$port" --write $(cat ../arguments)

# The step that docs/porting.md leaves to the reader.
if [ -f main.cu ]; then
    sed -e 's/<cuda_launch.h>/"kernels.h"/' -e '/^__global__/d' -e 's/^extern "C" //' main.cu >main.c
fi

# The steps that the notes give for a host file that includes kernels.
if [ -f host.cu ]; then
    sed -e 's/"[a-z/]*\.cuh*"/"kernels.h"/' -e 's/^extern "C" //' host.cu >host.c
    echo '#include "apart.cuh"' >apart.cu
fi

# The lines that were printed for kernels left out, with a template's arguments filled in.
if [ -f left.cu ]; then
    sed -n -e 's/T \*/float */' -e 's/<T, Size>/<float, 4>/' -e 's/^    //p' ../err >advice
    grep -v EXPORT advice >>kernels.h
    grep EXPORT advice >>left.cu
fi
