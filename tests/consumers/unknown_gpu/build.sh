# The project's own build, without its optional tools, beside GPUs that nvcc does not know: one too old, one between
# two architectures, and one too new.
mkdir bin
printf '#!/bin/sh\nprintf "2.0\\n7.6\\n[N/A]\\n99.0\\n"\n' >bin/nvidia-smi
chmod +x bin/nvidia-smi
unset CUDAARCHS
PATH=$PWD/bin:$PATH cmake -S "$CHECKOUT" -B build -DCMAKE_DISABLE_FIND_PACKAGE_{Git,OpenMP,Perl,Python3}=ON 2>&1 | tee log
grep 'too new for this machine.s sm_20' log

newest=$(nvcc --list-gpu-code | tr -cd '0-9\n' | sort -n | tail -n 1)
grep -x "CMAKE_CUDA_ARCHITECTURES:STRING=75;$newest" build/CMakeCache.txt
cmake --build build --target saxpy
mv build/examples/saxpy app
