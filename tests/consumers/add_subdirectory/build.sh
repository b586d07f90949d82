ln -s "$CHECKOUT" cuda-launch
cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
cmake --build build
mv build/app .
build/batch

# No tests, options, flags, languages or installed files of ours.
ctest --test-dir build -N | grep 'Total Tests: 0'
test -z "$(grep -E '^(CUDA_LAUNCH|CPACK|CMAKE_INSTALL_[A-Z]*DIR|CMAKE_CXX_COMPILER:)' build/CMakeCache.txt)"
test -z "$(grep '"command".*main\.c' build/compile_commands.json | grep -E ' -(W|D|f|O|std)')"
grep '"command".*main\.c' build/compile_commands.json
cmake --install build --prefix "$PWD/installed"
test ! -e installed
