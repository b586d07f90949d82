#!/bin/sh
# Usage: link.sh INCLUDE_DIR TOOLKIT_INCLUDE_DIR CUDART_STATIC CC
#
# A link without the flags fails with one name, which says what to do. With them it works, under each linker that is
# installed, and with link-time optimisation. A program that only includes the header needs no flags.
set -eu
include=$1 toolkit=$2 cudart=$3 cc=$4
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
cat > main.c <<'END'
#include <cuda_launch_batch.h>
int main(void) {
#ifndef NO_STEP
    cuda_launch_batch *batch;
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, 0));
    (void)cudaDeviceSynchronize();
    if (CULI_BATCH_THREAD.plain_calls != 1) /* the wrapper has counted it */
        return 1;
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, 0));
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
#endif
    return 0;
}
END
compile() { "$cc" -I"$include" -isystem "$toolkit" -ffunction-sections -c main.c "$@"; }
link() { "$cc" main.o "$@" "$cudart" -lstdc++ -lpthread -ldl -lrt -o program; }
flags=@$include/cuda_launch_batch.flags

compile
if link 2> errors; then echo "it linked without the flags"; exit 1; fi
cat errors
grep -q 'undefined.*needs_the_link_flags_in_cuda_launch_batch_flags' errors
test "$(grep -c undefined errors)" -eq 1
for linker in bfd gold lld mold; do
    if command -v "ld.$linker" > /dev/null; then
        link "$flags" "-fuse-ld=$linker" -Wl,--gc-sections
        ./program
        echo "$linker works"
    fi
done
case $("$cc" --version) in *clang*) ;; *) compile -flto && link "$flags" -flto=1 && ./program ;; esac
compile -DNO_STEP
link
