#!/bin/sh
# Usage: links.sh CXX STANDIN  MAIN KERNELS OTHER  MAIN KERNELS OTHER   (objects of the release, then today's)
set -eu
cxx=$1 standin=$2
link() { "$cxx" "$@" "$standin" -o linked 2>&1; }
refused() {
    words=$1
    shift
    if output=$(link "$@") || ! echo "$output" | grep -q "$words"; then
        printf 'Linking %s should fail with "%s", but gave:\n%s\n' "$*" "$words" "$output"
        exit 1
    fi
}

# check MAIN KERNELS OTHER  MAIN KERNELS OTHER: the first version's program, with parts of the second's.
check() {
    link "$1" "$2" "$3"
    refused cuda_launch_v1_thread "$1" "$5"
    refused cuda_launch_v1_thread "$1" "$2" "$6"
    "$cxx" -shared "$5" -o libkernels.so
    refused export_of_store "$1" ./libkernels.so
}
check "$3" "$4" "$5" "$6" "$7" "$8"
check "$6" "$7" "$8" "$3" "$4" "$5"
