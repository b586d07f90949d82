# Sourced by each script, whose arguments are the program and a scratch directory. Ends up in the latter.
set -eu
port=$1
scratch=$2
here=$(cd "$(dirname "$0")" && pwd)
rm -rf "$scratch"
mkdir -p "$scratch"
cd "$scratch"

# Within a repository, `git apply` would read that repository's settings.
GIT_CEILING_DIRECTORIES=$(dirname "$scratch")
export GIT_CEILING_DIRECTORIES

die() {
    printf 'FAILED: %s\n' "$*" >&2
    exit 1
}

# exits STATUS COMMAND...: runs the command, with its output in $scratch/out and $scratch/err.
exits() {
    wanted=$1
    shift
    status=0
    "$@" >"$scratch/out" 2>"$scratch/err" || status=$?
    [ "$status" = "$wanted" ] || die "$* exited with $status, not $wanted: $(cat "$scratch/err")"
}

said() {
    grep -qF -- "$1" "$scratch/err" || die "no message holds '$1': $(cat "$scratch/err")"
}

# ports BEFORE AFTER ARGUMENT...: the diff and --write each turn a copy of one directory into the other, and
# a second run finds nothing to do. Leaves the first run's messages in $scratch/heard.
ports() {
    before=$scratch/$1
    after=$scratch/$2
    shift 2
    rm -rf "$scratch/patched" "$scratch/written"
    cp -Rp "$before" "$scratch/patched"
    cp -Rp "$before" "$scratch/written"

    cd "$scratch/patched"
    exits 0 "$port" "$@"
    cp "$scratch/err" "$scratch/heard"
    diff -ru "$before" . || die "a run without --write changed a file"
    [ ! -s "$scratch/out" ] || git apply --whitespace=nowarn "$scratch/out"
    diff -ru "$after" . || die "the diff gives another result"

    cd "$scratch/written"
    exits 0 "$port" --write "$@"
    diff -ru "$after" . || die "--write gives another result"
    exits 0 "$port" --check "$@"
    cd "$scratch"
}
