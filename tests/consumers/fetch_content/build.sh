# A repository of its own, since the checkout may have uncommitted changes, or no history at all.
git init -q -b main remote
cp -RL "$CHECKOUT"/{CMakeLists.txt,cmake,include,examples,tests} remote
git -C remote add .
git -C remote -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -q -m Snapshot

cmake -B build -Durl="file://$PWD/remote" -DCMAKE_BUILD_RPATH="$CUDA_HOME/lib64"
cmake --build build
mv build/app .
readelf -d app | grep 'NEEDED.*libcudart'
