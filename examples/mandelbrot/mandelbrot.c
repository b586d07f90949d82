/* Draws the Mandelbrot set, checks it against a plain loop and the set's known area, and writes a picture.
 *
 *     on a GPU:      cc mandelbrot.c -lcudart -lnvrtc -lm
 *     on the CPU:    cc mandelbrot.c -DCUDA_LAUNCH_ON_HOST -fopenmp -lm
 */
#include <cuda_launch_inline.h>

/* clang-format off */
CUDA_DEVICE_CODE(fractal,
    enum { width = 900, height = 720, limit = 500 };
    static const double left = -2.2, top = 1.2, pixel = 3 / (double)width;

    /* The steps that z = z * z + c takes to escape, or `limit` if it does not. */
    static int escape_time(double re, double im) {
        double x = 0, y = 0;
        int steps = 0;
        for (; steps < limit && x * x + y * y <= 4; steps++) {
            const double next = x * x - y * y + re;
            y = 2 * x * y + im;
            x = next;
        }
        return steps;
    }
);
/* clang-format on */

static int image[height][width];

/* Returns the number of pixels inside the set. */
static int draw(int *steps) {
    int inside = 0;
    CUDA_FOR_ALL((x, y), (width, height), (steps, fractal, CUDA_REDUCE(sum, inside)), {
        const int time = escape_time(left + (double)x * pixel, top - (double)y * pixel);
        steps[y * width + x] = time;
        inside += time == limit;
    });
    return inside;
}

/* Memory is the program's own business, so it is all that differs between the two builds. */
static int fill_image(void) {
#ifdef CUDA_LAUNCH_ON_HOST
    puts("computing on the CPU");
    return draw((int *)image);
#else
    int *steps;
    puts("computing on the GPU");
    CUDA_REQUIRE(cudaMalloc((void **)&steps, sizeof image));
    const int inside = draw(steps);
    CUDA_REQUIRE(cudaMemcpy(image, steps, sizeof image, cudaMemcpyDeviceToHost));
    CUDA_REQUIRE(cudaFree(steps));
    return inside;
#endif
}

/* A GPU fuses multiplies and adds, and at the set's edge that rounding changes a few pixels. */
static bool is_right(int inside) {
    int counted = 0, different = 0;
    for (int row = 0; row < height; row++)
        for (int col = 0; col < width; col++) {
            counted += image[row][col] == limit;
            different += image[row][col] != escape_time(left + col * pixel, top - row * pixel);
        }
    const double area = inside * pixel * pixel, known_area = 1.5066;
    printf("%d of %d pixels match a plain loop; the area is %.3f, and the set's is about %.3f\n",
           width * height - different, width * height, area, known_area);
    return inside == counted && different < width * height / 1000 && fabs(area - known_area) < 0.02;
}

static bool write_picture(const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    fprintf(file, "P6\n%d %d\n255\n", width, height);
    for (int row = 0; row < height; row++)
        for (int col = 0; col < width; col++) {
            const double glow = image[row][col] == limit ? 0 : log(image[row][col]) / log((double)limit);
            const unsigned char colour[] = {(unsigned char)(255 * glow), (unsigned char)(255 * glow * glow),
                                            (unsigned char)(128 * sqrt(glow))};
            fwrite(colour, sizeof colour, 1, file);
        }
    const bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "mandelbrot.ppm";
    if (!is_right(fill_image()))
        return EXIT_FAILURE;
    if (!write_picture(path)) {
        perror(path);
        return EXIT_FAILURE;
    }
    printf("wrote %s\n", path);
    return EXIT_SUCCESS;
}
