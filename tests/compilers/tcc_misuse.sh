#!/bin/sh
# Usage: tcc_misuse.sh TCC OPTIONS...   Under -Werror, tcc must refuse each mistake, for the right reason.
set -eu
compile() {
    statement=$1
    shift
    printf '%s\n' "$first" '#include <cuda_launch.h>' 'CUDA_KERNEL(fill, float *y, int n);' \
        "void f(float *y, const float *fixed, double *other, dim3 d) { $statement; }" >misuse.c
    "$@" -Werror -c misuse.c -o misuse.o 2>&1
}

first=
compile 'CUDA_LAUNCH(fill, (d, 1, 0, 0), y, 1)' "$@"

status=0
while IFS='|' read -r first statement wanted; do
    if output=$(compile "$statement" "$@") || ! printf '%s\n' "$output" | grep -Eq "$wanted"; then
        printf '%s: wanted an error with "%s", but got:\n%s\n' "$statement" "$wanted" "$output"
        status=1
    fi
done <<'END'
|CUDA_LAUNCH(fill, (1, 1), other, 1)|incompatible pointer type
|CUDA_LAUNCH(fill, (1, 1), fixed, 1)|discards qualifiers
|CUDA_LAUNCH(fill, (1, 1), 1, 1)|makes pointer from integer
|CUDA_LAUNCH(fill, (1, 1), y, y)|makes integer from pointer
|CUDA_LAUNCH(fill, (1, 1), y, d)|cannot convert
|CUDA_LAUNCH(fill, (1, 1), y)|fill_takes_2_arguments
|CUDA_LAUNCH(fill, (1, 1), y, 1, 2)|fill_takes_2_arguments
|CUDA_LAUNCH(fill, (1, 1, 0, y), y, 1)|mismatch|does not match
|CUDA_LAUNCH(fill, (y, 1), y, 1)|makes integer from pointer
|CUDA_LAUNCH(fil, (1, 1), y, 1)|undeclared
#include <cuda_runtime_api.h>|(void)0|error
END
exit $status
