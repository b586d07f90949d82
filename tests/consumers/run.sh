#!/bin/bash
# Usage: run.sh CONSUMER PROGRAM
#
# Copies a consumer, examples/saxpy and batch.c into a folder outside the checkout, runs the consumer's build.sh there, and
# keeps the `app` that it makes as PROGRAM. Needs $CHECKOUT and $CUDA_HOME.
set -euo pipefail
consumer=$CHECKOUT/tests/consumers/$1
program=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The library, as a packager builds it.
configure_library() {
    cmake -S "$CHECKOUT" -B library -DCUDA_LAUNCH_BUILD_TESTS=OFF -DCUDA_LAUNCH_BUILD_EXAMPLES=OFF
    cmake --build library
}

# Installs the library in one place and moves it to another.
install_at() {
    CMAKE_BUILD_TYPE=None configure_library # unoptimised, to save time
    cmake --install library --prefix "$PWD/first"
    mv first "$1"
    "$1/bin/cuda-launch-port" --version
    rm -r library
}

mkdir "$scratch/consumer"
cd "$scratch/consumer"
cp "$CHECKOUT"/examples/saxpy/{kernels.h,kernels.cu,main.c} "$CHECKOUT/tests/consumers/batch.c" .
cp -R "$consumer/." .
rm -f "$program"
set -x
# shellcheck source=/dev/null
. ./build.sh
cp app "$program"

# It loads, and either gets the answer or says why not.
output=$("$program" 2>&1) || [[ $output == *"main.c:"*"error: CUDA: cudaMalloc"*"cause: "* ]]
