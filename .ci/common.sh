# What .ci/run and .ci/matrix share.

install_packages() {
    if [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]]; then
        apt-get update -q
        DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends "$@"
    fi
}

# refuse_skips BUILD LOG fails if CTest's log shows that a test without the label gpu was skipped.
refuse_skips() {
    local skipped
    skipped=$(comm -12 <(sed -n 's/^.* - \(.*\) (Skipped).*/\1/p' "$2" | sort) \
        <(ctest --test-dir "$1" -N -LE gpu | sed -n 's/^ *Test *#[0-9]*: //p' | sort))
    if [[ $skipped ]]; then
        printf 'These tests need no GPU, and may not skip here:\n%s\n' "$skipped" >&2
        return 1
    fi
}

# check BUILD SUBJECTS... configures with `options`, builds those folders of tests/, and runs their tests that need
# no GPU: those with `label`, if it is set, and not those that match `lacking`.
check() {
    local build=$1 subject targets=(has_gpu mandelbrot_cpu) jobs=${JOBS:-$(nproc)}
    shift
    for subject; do
        targets+=("tests/$subject/all")
    done
    cmake -S . -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_COMPILE_WARNING_AS_ERROR=ON "${options[@]}"
    cmake --build "$build" -j "$jobs" --target "${targets[@]}"
    ctest --test-dir "$build" -j "$jobs" -L "^($(IFS='|' && echo "$*"))$" -LE gpu ${label:+-L "$label"} \
        -E "${lacking:-^$}" --no-tests=error --output-on-failure | tee "$build/test.log"
    refuse_skips "$build" "$build/test.log"
}
