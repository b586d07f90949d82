#!/bin/sh
# Usage: mpi.sh MPIEXEC PROGRAM   Runs the sum on three ranks, and then with a bad launch on the last alone.
set -eux
output=$("$1" -n 3 "$2")
[ "$output" = "3 ranks sum to 333332833333500000, which is right" ]

# The other two are left waiting in MPI_Allreduce, so this ends only if the job is aborted.
if output=$("$1" -n 2 "$2" : -n 1 "$2" 2048 2>&1); then
    exit 1
fi
case $output in
*"rank 2: main.c:"*"launch of add_squares failed"*"block.x is 2048"*) ;;
*) exit 1 ;;
esac
