/* The types and the values that the generated launches draw on. */
#include <cuda_launch.h>
#include <stdbool.h>

#ifdef __cplusplus
#define ORACLE_BEGIN extern "C" {
#define ORACLE_END }
#else
#define ORACLE_BEGIN
#define ORACLE_END
#endif

ORACLE_BEGIN

enum colour { red = -1, green = 7 };
struct padded {
    char tag;
    double weight;
    short count;
};
struct __attribute__((aligned(64))) wide {
    int lanes[3];
};
struct nested {
    struct {
        char text[5];
    } inner;
    short after;
};
union either {
    char small;
    long long large;
};

extern struct values {
    char3 c3;
    float4 f4;
    double2 d2;
    dim3 d3;
    struct padded padded;
    struct wide wide;
    struct nested nested;
    union either either;
} values[8];
extern float floats[16];
extern dim3 shapes[4];
extern cudaStream_t stream;
int some_function(int a, char b);

/* Ends with a null entry. `mask` has an 'x' for each byte of the arguments, or a '.' where it is padding. */
extern const struct oracle_case {
    void (*chevrons)(void);
    void (*macro)(void);
    const char *mask;
} cases[];

ORACLE_END
