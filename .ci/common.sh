# What .ci/run and .ci/matrix share. Each defines its stages as functions named stage_NAME.
toolkits=${TOOLKITS:-/opt/toolkits}
jobs=${JOBS:-$(nproc)}
export CUDA_LAUNCH_CACHE=0 # nothing here may touch the user's cache of compiled kernels

install_packages() {
    if [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]]; then
        apt-get update -q
        DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends "$@"
    fi
}

# use_toolkit PREFIX adds to `options`. Another toolkit's files in /usr/local must not fill in for what this one lacks.
use_toolkit() {
    options+=("-DCMAKE_CUDA_COMPILER=$1/bin/nvcc" "-DCMAKE_IGNORE_PATH=/usr/local/lib;/usr/local/lib64")
}

# conda_toolkit VERSION [packages...] installs conda-forge's build, and uses it.
conda_toolkit() {
    local prefix=$toolkits/cuda-$1
    if [[ ! -x $prefix/bin/nvcc ]]; then
        micromamba create -q -y -p "$prefix" -c conda-forge "cuda-version=$1" cuda-nvcc-impl cuda-nvcc-tools \
            cuda-cudart-dev cuda-cudart-static cuda-cccl "${@:2}"
    fi
    use_toolkit "$prefix"
}

# refuse_skips BUILD fails if BUILD/test.log shows that a test was skipped, unless it has the label gpu or matches `omit`.
refuse_skips() {
    local skipped
    skipped=$(comm -12 <(sed -n 's/^.* - \(.*\) (Skipped).*/\1/p' "$1/test.log" | sort) \
        <(ctest --test-dir "$1" -N -LE gpu -E "$omit" | sed -n 's/^ *Test *#[0-9]*: //p' | sort))
    if [[ $skipped ]]; then
        printf 'These tests need no GPU, and may not skip here:\n%s\n' "$skipped" >&2
        return 1
    fi
}

# configure BUILD takes `options`. Programs that need a GPU are left unbuilt, as are the targets that match `omit`.
configure() {
    cmake -S . -B "$1" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release -DCMAKE_COMPILE_WARNING_AS_ERROR=ON \
        "-DCUDA_LAUNCH_TEST_OMIT=[.]gpu($|[.])|$omit" "${options[@]}"
}

# check BUILD SUBJECTS... configures, builds those folders of tests/, and runs their tests that need no GPU: those with
# `label`, if it is set, and not those that match `omit`.
check() {
    local build=$1 subjects=("${@:2}") targets
    targets=("${subjects[@]/#/tests/}")
    configure "$build"
    ninja -C "$build" -j "$jobs" -k 0 "${targets[@]/%//all}"
    ctest --test-dir "$build" -j "$jobs" -L "^($(IFS='|' && echo "${subjects[*]}"))$" ${label:+-L "$label"} -LE gpu \
        -E "$omit" --no-tests=error --output-on-failure | tee "$build/test.log"
    refuse_skips "$build"
}

# run_stages NAMES... runs each in a shell of its own, goes on after a failure, and ends with their results and times.
run_stages() {
    local name start result results=() status=0 options=() omit='^$' label=
    for name; do
        declare -F "stage_$name" >/dev/null || { echo "There is no stage $name." >&2 && return 2; }
    done
    set +e # testing a subshell's status with || would switch off -e inside it
    for name; do
        echo "== $name"
        start=$SECONDS
        (set -e; "stage_$name")
        if (($? == 0)); then result=passed; else result=FAILED status=1; fi
        results+=("$(printf '== %-10s %s after %4d s' "$name" $result $((SECONDS - start)))")
        echo "${results[-1]}"
    done
    printf '%s\n' '' "${results[@]}" "== $SECONDS s in all"
    return $status
}
