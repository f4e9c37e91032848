/* What both passes share. block.py defines the sizes, so that every loop has a known length:

   REAL, WHOLE       float or double, and the integer of that size
   HEIGHT, WIDTH     of an image, without its MARGIN of zeros
   INPUTS, OUTPUTS   channels
   KERNEL            the side of the kernel

   Images are (sample, height, width, channel), and weights (output, height, width, input). */

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef REAL Vector __attribute__((vector_size(VECTOR_BYTES)));
typedef WHOLE Mask __attribute__((vector_size(VECTOR_BYTES)));

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 64") for
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define CEILING(count, size) (((count) + (size) - 1) / (size))
#define WHERE(mask, yes, no) (Vector)(((mask) & (Mask)(yes)) | (~(mask) & (Mask)(no)))

enum {
    LANES = VECTOR_BYTES / sizeof(REAL),
    INPUT_VECTORS = CEILING(INPUTS, LANES),
    OUTPUT_VECTORS = CEILING(OUTPUTS, LANES),
    IMAGE = HEIGHT * WIDTH * INPUTS,
    FRAMED_WIDTH = WIDTH + 2 * MARGIN, /* a framed image is one with its margin */
    FRAMED_PIXELS = (HEIGHT + 2 * MARGIN) * FRAMED_WIDTH,
    FRAMED = FRAMED_PIXELS * INPUTS + LANES, /* with room for a vector that reaches past the end */
    LINE = FRAMED_WIDTH * INPUTS,
    WINDOW = KERNEL * KERNEL,
    TAPS = WINDOW * INPUTS,
    PATCH_LINE = KERNEL * INPUTS,
    POOLED_HEIGHT = (HEIGHT + 2 * MARGIN - KERNEL + 1) / 2,
    POOLED_WIDTH = (WIDTH + 2 * MARGIN - KERNEL + 1) / 2,
    POOLS = POOLED_HEIGHT * POOLED_WIDTH,
    POOLED = POOLS * OUTPUTS,
    OFF = 4, /* in place of the winning corner of a pool, 0 to 3, if the ReLU stops it */
};

/* The v-th vector of so many channels. The last may be short, and is then filled with zeros. */
INLINE Vector load(const REAL *from, int v, int channels) {
    Vector vector = {0};
    if (v < channels / LANES) memcpy(&vector, from + v * LANES, sizeof vector);
    else for (int i = 0; i < channels % LANES; i++) vector[i] = from[v * LANES + i];
    return vector;
}

INLINE void store(REAL *to, int v, int channels, Vector vector) {
    if (v < channels / LANES) memcpy(to + v * LANES, &vector, sizeof vector);
    else memcpy(to + v * LANES, &vector, channels % LANES * sizeof(REAL));
}

static void frame(REAL *framed, const REAL *image) {
    for (int y = 0; y < HEIGHT; y++)
        memcpy(framed + (y + MARGIN) * LINE + MARGIN * INPUTS, image + y * WIDTH * INPUTS,
               WIDTH * INPUTS * sizeof(REAL));
}

/* Where a pixel of a square with this side lies in a framed image, from the square's first. */
INLINE int offset(int pixel, int side) { return pixel / side * FRAMED_WIDTH + pixel % side; }

/* The pixel of a framed image at which the patch of a pool's first corner starts. */
INLINE int pool_start(int pool) { return 2 * offset(pool, POOLED_WIDTH); }

/* One sample's gradient behind the ReLU, which is also added to the bias's. False if it is zero. */
static int pass_relu(REAL *restrict gradient, REAL *restrict to_bias, const REAL *from_values,
                     const char *corners, long sample) {
    int any = 0;
    from_values += sample * POOLED, corners += sample * POOLED;
    for (int i = 0; i < POOLED; i++) any |= from_values[i] != 0;
    if (!any) return 0;
    for (int i = 0; i < POOLED; i++) {
        REAL arriving = from_values[i];
        gradient[i] = corners[i] == OFF ? 0 : arriving;
    }
    for (int pool = 0; pool < POOLS; pool++)
        for (int output = 0; output < OUTPUTS; output++)
            to_bias[output] += gradient[pool * OUTPUTS + output];
    return 1;
}
