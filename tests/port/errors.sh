#!/bin/sh
# errors.sh PORT SCRATCH VERSION: the command line, and that no failure changes a file.
. "$(dirname "$0")/common.sh"
mkdir project
cd project
printf '__global__ void k();\nvoid f() { k<<<1, 2>>>(); }\n' >good.cu
cp good.cu ../good.cu

exits 0 "$port" --version
[ "$(cat ../out)" = "cuda-launch-port $3" ] || die "the version is $(cat ../out)"
exits 0 "$port" --help
grep -q -- --header ../out || die 'the help lacks an option'
exits 1 "$port" --check good.cu
[ "$(cat ../out)" = 'good.cu:2: this launch can be converted' ] || die "--check printed $(cat ../out)"

# After --, a name that starts with a dash is a path.
cp good.cu ./-dash.cu
exits 0 "$port" --write -- -dash.cu
grep -q CUDA_LAUNCH ./-dash.cu || die 'the file after -- was not converted'
rm ./-dash.cu

# refuses MESSAGE ARGUMENT...
refuses() {
    message=$1
    shift
    exits 2 "$port" --write good.cu "$@"
    said "$message"
    cmp good.cu ../good.cu || die "a file changed despite: $message"
}
exits 2 "$port"
said 'name a file or a directory'
for option in --wrong -Iinclude; do
    refuses 'see --help' $option .
done
refuses '--check: error: No such file' -- --check
refuses 'only one of --write and --check' --check
refuses 'missing.cu: error: No such file' missing.cu
refuses 'nowhere/k.h: error: No such file' --header nowhere/k.h
refuses 'good.cu: error: --header takes the name of a header' --header good.cu

printf 'k\0<\0<\0<\0' >bad.cu
refuses 'bad.cu: error: holds NUL bytes' bad.cu
printf 'void f() {\n    k<<<1, 2>>();\n}\n' >bad.cu
refuses 'bad.cu:2: error: unbalanced chevrons' bad.cu
printf 'void f() {\n    k<<<1, 2>>>(3;\n' >bad.cu
refuses 'bad.cu:2: error: the arguments of this launch are never closed' bad.cu
printf '<<<<<<< ours\nint a;\n=======\nint b;\n>>>>>>> theirs\n' >bad.cu
refuses 'bad.cu:1: error: unbalanced chevrons' bad.cu
printf 'int a;\n/* k<<<1, 2>>>();\n' >bad.cu
refuses 'bad.cu:2: error: this comment is never closed' bad.cu
printf 'auto a = R"x(\n)";\n' >bad.cu
refuses 'bad.cu:1: error: this raw string is never closed' bad.cu
printf '\033[1m__global__ void k() {\033[0m}\n' >bad.cu
refuses "bad.cu:1: error: a terminal's escape code" bad.cu
truncate -s $((64 * 1024 * 1024 + 1)) bad.cu
refuses 'bad.cu: error: larger than 64 MiB' bad.cu
rm bad.cu
mkfifo bad.cu
refuses 'bad.cu: error: not a regular file' bad.cu
rm bad.cu
if [ "$(id -u)" != 0 ]; then
    cp good.cu bad.cu
    chmod 0 bad.cu
    refuses 'bad.cu: error: Permission denied' bad.cu
    rm -f bad.cu
fi

# The disk fills up during the second file.
{ cat good.cu; yes '// filler' | head -n 1000; } >long.cu
cp long.cu ../long.cu
(ulimit -f 4 && refuses 'long.cu: error: cannot be written: File too large' long.cu)
cmp long.cu ../long.cu || die 'a failed write changed the file'
[ "$(ls -A | xargs)" = 'good.cu long.cu' ] || die "a draft was left: $(ls -A)"

status=0
"$port" good.cu >/dev/full 2>../err || status=$?
[ "$status" = 2 ] || die "a lost diff exited with $status"
