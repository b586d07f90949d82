CUDA_HOME ?= /usr/local/cuda
CUDA_LAUNCH_INCLUDE ?= ../../../include

sum: main.c kernels.h kernels.o
	mpicc $(CFLAGS) -I"$(CUDA_LAUNCH_INCLUDE)" -I"$(CUDA_HOME)/include" main.c kernels.o -o $@ \
	    -L"$(CUDA_HOME)/lib64" -Wl,-rpath,"$(CUDA_HOME)/lib64" -lcudart -lstdc++

kernels.o: kernels.cu kernels.h
	"$(CUDA_HOME)/bin/nvcc" -I"$(CUDA_LAUNCH_INCLUDE)" -c kernels.cu
