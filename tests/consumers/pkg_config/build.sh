prefix="$PWD/moved prefix"
install_at "$prefix"
export PKG_CONFIG_PATH="$prefix/share/pkgconfig"
cp "$CHECKOUT/examples/saxpy/Makefile" .
make
eval "$CC batch.c $(pkg-config --cflags --libs cuda-launch-batch) -o batch"
./batch

# A toolkit on the default paths would hide a file that names none.
eval "set -- $(pkg-config --variable=cuda_includedir cuda-launch) $(pkg-config --variable=cuda_libdir cuda-launch)"
test "$1/cuda_runtime_api.h" -ef "$CUDA_HOME/include/cuda_runtime_api.h"
test "$2/libcudart_static.a" -ef "$CUDA_HOME/lib64/libcudart_static.a"
