/* Times several ways of doing the same work, interleaved in one process. */
#ifndef MEASURE_H
#define MEASURE_H

#ifdef __cplusplus
extern "C" {
#endif

struct way {
    const char *name;
    void (*run)(void);
    double host, finish; /* medians in ns: until run() returns, and until the device is idle */
};

/* Each round runs every way once, in a fresh order. The first few rounds only warm up. */
void measure(struct way *ways, int count, int rounds);

void print_hardware(void);

#ifdef __cplusplus
}
#endif

#endif
