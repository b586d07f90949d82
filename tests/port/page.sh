#!/bin/sh
# page.sh PORT SCRATCH PAGE: for the manual's example, the program prints every line that the manual shows.
. "$(dirname "$0")/common.sh"
mkdir project
sed -n '/^```cuda/,/^```$/p' "$3" | grep -v '^```' >project/main.cu
sed -n '/^```text/,/^```$/p' "$3" | grep -v -e '^```' -e '^ *$' >shown
[ -s shown ] || die 'the page shows no output'

cd project
"$port" . >../printed 2>&1
"$port" --header kernels.h . >>../printed 2>&1
! grep -vxFf ../printed ../shown || die "those lines are not among: $(cat ../printed)"
