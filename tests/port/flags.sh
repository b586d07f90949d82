#!/bin/sh
# Build flags are accepted, and change nothing.
. "$(dirname "$0")/common.sh"
printf 'void f(double *x) { k<<<1, 2>>>(x); }\n' >a.cu
exits 0 "$port" a.cu
grep -qF '+void f(double *x) { CUDA_LAUNCH(k, (1, 2), x); }' out || die "$(cat out err)"
mv out plain

for flags in '-p build' '-pbuild' '--build build' '--build=build' '--' '-- -Iinclude -DWIDE --write missing.cu'; do
    exits 0 "$port" a.cu $flags
    cmp plain out || die "$flags changed the diff"
done
