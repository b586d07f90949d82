#!/bin/sh
# However a file was saved or named, every byte but the launch's stays.
. "$(dirname "$0")/common.sh"
mkdir before after

# both NAME BEFORE AFTER: the texts are formats for printf.
both() {
    printf "$2" >"before/$1"
    printf "$3" >"after/$1"
}
include='#include <cuda_launch.h>'
old='__global__ void k(int a); void f() { k<<<1, 2>>>(3); }'
new='__global__ void k(int a); void f() { CUDA_LAUNCH(k, (1, 2), 3); }'

both crlf.cu "// a\r\n\r\n$old\r\n" "// a\r\n\r\n$include\r\n\r\n$new\r\n"
both cr.cu "// a\r\r$old\r" "// a\r\r$include\r\r$new\r"
both mixed.cu "#include <a.h>\n// b\r\n$old\r\n" "#include <a.h>\n$include\n// b\r\n$new\r\n"
both bom.cu "\357\273\277#include <a.h>\n$old\n" "\357\273\277#include <a.h>\n$include\n$new\n"
both latin1.cu "/* caf\351 */\t$old // \377\n" "$include\n\n/* caf\351 */\t$new // \377\n"
both unended.cu "$old" "$include\n\n$new"
both unended_context.cu "$old\n\f\n// end" "$include\n\n$new\n\f\n// end"
both dos_end.cu "$old\r\n\032" "$include\r\n\r\n$new\r\n\032"
both CAPITALS.CU "$old\n" "$include\n\n$new\n"
both blanks.cu "$old \n  \n\n\n" "$include\n\n$new \n  \n\n\n"
both escapes.cu "// \033[1m\320\235 \360\237\221\250 e\314\210\033[0m\n$old\n" \
    "$include\n\n// \033[1m\320\235 \360\237\221\250 e\314\210\033[0m\n$new\n"
device='__device__\302\240void g() { k<<<1, 2>>>(3); }'
both no_break_space.cu "$device\nvoid f() {\302\240k<<<1, 2>>>(); }\n" \
    "$include\n\n$device\nvoid f() {\302\240CUDA_LAUNCH(k, (1, 2)); }\n"
both empty.cu "" ""
both spliced.cu '__global__ void k();\nvoid f() { \\\nk<\\\n<<1, 2>>>(); }\n' \
    "$include\n"'\n__global__ void k();\nvoid f() { \\\nCUDA_LAUNCH(k, (\\\n1, 2)); }\n'
for name in 'with space.cu' 'quo"te\.cu' "$(printf 'new\nline\t.cu')" '%s$(x).cu' 'ü.cu' -dash.cu; do
    both "$name" "$old\n" "$include\n\n$new\n"
done
ports before after .

# An export after a last line that has no end, in the file's own line ends.
rm before/* after/*
both k.cu '// a\r\n__global__ void k() {} // b' \
    "$include"'\r\n#include "k.h"\r\n\r\n// a\r\n__global__ void k() {} // b\r\nCUDA_KERNEL_EXPORT(k);'
both k.h '#pragma once\r\n' "#pragma once\r\n$include\r\n\r\nCUDA_KERNEL(k);\r\n"
ports before after --header k.h k.cu

# Modes and links stay, and a file that is named twice is converted once.
mkdir kept
cd kept
printf '%s\n' "$old" | tee script.cu private.cu >target.cu
chmod 755 script.cu
chmod 400 private.cu
ln -s target.cu link.cu
exits 0 "$port" --write script.cu private.cu link.cu "$PWD/target.cu" .
said 'launches: 3 converted, 0 left; files changed: 3'
[ "$(stat -c %a script.cu private.cu | xargs)" = '755 400' ] || die 'a mode changed'
[ -L link.cu ] && grep -q CUDA_LAUNCH target.cu || die 'the link was not followed'
[ "$(ls -A | wc -l)" = 4 ] || die "a draft was left: $(ls -A)"

# In a container, the file's owner may be one that the container does not know.
if [ "$(id -u)" = 0 ] && unshare --map-root-user true 2>/dev/null; then
    printf '%s\n' "$old" >foreign.cu
    chown 12345:12345 foreign.cu
    exits 0 unshare --map-root-user "$port" --write foreign.cu
    grep -q CUDA_LAUNCH foreign.cu || die 'a file of an unknown owner was not converted'
fi
