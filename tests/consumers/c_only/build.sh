ln -s "$CHECKOUT" cuda-launch
nvcc -Icuda-launch/include -c kernels.cu
cmake -B build
cmake --build build | tee build.log
grep 'Linking C executable app' build.log
mv build/app .
