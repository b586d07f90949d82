# For an installed cuda-launch. -MD lists the headers that each object depends on, and the last line reads the lists.
CPPFLAGS += $(shell pkg-config --cflags cuda-launch) -MD -MP
LDLIBS += $(shell pkg-config --libs cuda-launch)

app: main.o kernels.o
	$(CC) $^ $(LDLIBS) -o $@

%.o: %.cu
	nvcc $(CPPFLAGS) -c $<

-include $(wildcard *.d)
