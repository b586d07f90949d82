mkdir library
echo "CMAKE_MODULE_PATH:PATH=$PWD" >library/CMakeCache.txt
install_at "$PWD/prefix"

cp "$CHECKOUT"/tests/consumers/find_package/{CMakeLists.txt,compiles.c} .
echo 'message(STATUS "this project requires ${CMAKE_MINIMUM_REQUIRED_VERSION}")' >>CMakeLists.txt
cmake -B build -DCMAKE_PREFIX_PATH="$PWD/prefix" -DCMAKE_MODULE_PATH="$PWD" | tee log
grep 'this project requires 3.25' log
cmake --build build --target app
mv build/app .
