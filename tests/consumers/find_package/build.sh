prefix="$PWD/moved prefix"
install_at "$prefix"
cmake -B build -DCMAKE_PREFIX_PATH="$prefix"
cmake --build build
grep -F "cuda_launch_DIR:PATH=$prefix/" build/CMakeCache.txt
mv build/app .
build/batch
test ! -e build/compiles || test -z "$(readelf -d build/compiles | grep -F libcuda.so)" # it starts without a driver
