install_at "$PWD/prefix"
cp "$CHECKOUT/examples/saxpy/meson.build" .
echo "executable('batch', 'batch.c', dependencies: dependency('cuda-launch-batch'))" >> meson.build
meson setup build --pkg-config-path "$PWD/prefix/share/pkgconfig"
meson compile -C build
build/batch

# A header's change reaches the kernels.
touch kernels.h
ninja -C build | tee log
grep 'kernels\.cu' log
mv build/app .
