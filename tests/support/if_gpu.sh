#!/bin/sh
# Usage: if_gpu.sh HAS_GPU COMMAND...   Runs COMMAND, or exits with 77 if HAS_GPU finds no GPU.
"$1" || exit 77
shift
exec "$@"
