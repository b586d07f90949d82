CUDA_HOME ?= /usr/local/cuda
CUDA_LAUNCH_INCLUDE ?= ../../../include
CPPFLAGS += -I"$(CUDA_LAUNCH_INCLUDE)" -I"$(CUDA_HOME)/include" -MD -MP

sum: main.o kernels.o
	mpicc $^ -o $@ -L"$(CUDA_HOME)/lib64" -Wl,-rpath,"$(CUDA_HOME)/lib64" -lcudart -lstdc++

%.o: %.c
	mpicc $(CPPFLAGS) $(CFLAGS) -c $<

%.o: %.cu
	"$(CUDA_HOME)/bin/nvcc" $(CPPFLAGS) -c $<

-include $(wildcard *.d)
