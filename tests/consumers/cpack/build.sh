configure_library
cpack --config library/CPackConfig.cmake -B archives
rm -r library
tar -xzf archives/cuda-launch-*.tar.gz
prefix=$(echo "$PWD"/cuda-launch-*)

cp "$CHECKOUT"/tests/consumers/find_package/{CMakeLists.txt,compiles.c} .
cmake -B build -DCMAKE_PREFIX_PATH="$prefix"
cmake --build build
grep -F "cuda_launch_DIR:PATH=$prefix/" build/CMakeCache.txt
mv build/app .
