cp "$CHECKOUT/include/cuda_launch.h" .

nvcc -arch="$ARCH" -rdc=true -I. -c kernels.cu maths.cu
nvcc -arch="$ARCH" -dlink kernels.o maths.o -o device_link.o
cc -I. -I"$CUDA_HOME/include" -c main.c
cc main.o kernels.o maths.o device_link.o -L"$CUDA_HOME/lib64" -lcudart_static -lstdc++ -lpthread -ldl -lrt -o app
