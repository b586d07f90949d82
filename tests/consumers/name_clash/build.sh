nvcc -I. -I"$CHECKOUT/include" -Werror all-warnings -c kernels.cu
cc -I. -I"$CHECKOUT/include" -I"$CUDA_HOME/include" -Wall -Werror -c main.c
cc main.o kernels.o -L"$CUDA_HOME/lib64" -lcudart_static -lstdc++ -lpthread -ldl -lrt -o app
