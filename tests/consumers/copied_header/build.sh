cp "$CHECKOUT/include/cuda_launch.h" .

nvcc -I. -c kernels.cu
cc -I. -I"$CUDA_HOME/include" -c main.c
cc main.o kernels.o -L"$CUDA_HOME/lib64" -lcudart_static -lstdc++ -lpthread -ldl -lrt -o app

# The same program, without the C++ runtime.
nvcc -I. -Xcompiler -fno-threadsafe-statics,-fno-exceptions -c kernels.cu
cc main.o kernels.o -L"$CUDA_HOME/lib64" -lcudart_static -lpthread -ldl -lrt -o app
