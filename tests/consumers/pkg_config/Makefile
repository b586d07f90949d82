app: main.o kernels.o
	$(CC) $^ -o $@ $(shell pkg-config --libs cuda-launch)

main.o: main.c kernels.h
	$(CC) $(shell pkg-config --cflags cuda-launch) -c $<

kernels.o: kernels.cu kernels.h
	nvcc $(shell pkg-config --cflags cuda-launch) -c $<
