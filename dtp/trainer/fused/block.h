/* What both passes share. block.py defines the sizes, so that every loop has a known length:

   REAL              float or double
   HEIGHT, WIDTH     of an image, without its MARGIN of zeros
   INPUTS, OUTPUTS   channels
   KERNEL            the side of the kernel

   Images are (sample, height, width, channel), and weights (output, height, width, input). */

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

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16") for
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define VECTORS_FOR(count) (((count) + LANES - 1) / LANES)

enum {
    LANES = VECTOR_BYTES / sizeof(REAL),
    IMAGE = HEIGHT * WIDTH * INPUTS,
    LINE = (WIDTH + 2 * MARGIN) * INPUTS, /* of a framed image: one with its margin */
    FRAMED = (HEIGHT + 2 * MARGIN) * LINE,
    PATCH_LINE = KERNEL * INPUTS,
    POOLED_HEIGHT = (HEIGHT + 2 * MARGIN - KERNEL + 1) / 2,
    POOLED_WIDTH = (WIDTH + 2 * MARGIN - KERNEL + 1) / 2,
    POOLS = POOLED_HEIGHT * POOLED_WIDTH,
};

INLINE Vector load(const REAL *from) {
    Vector vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

INLINE void store(REAL *to, Vector vector) { memcpy(to, &vector, sizeof vector); }

/* Aligned, and with room for a vector that reaches past the end. NULL if memory has run out. */
static void *allocate(size_t reals) {
    return aligned_alloc(64, (reals * sizeof(REAL) / 64 + 2) * 64);
}

static void *zeros(size_t reals) {
    void *memory = allocate(reals);
    return memory ? memset(memory, 0, (reals + LANES) * sizeof(REAL)) : NULL;
}

INLINE REAL *inside_margin(REAL *framed, int y) {
    return framed + (y + MARGIN) * LINE + MARGIN * INPUTS;
}

static void frame(REAL *framed, const REAL *image) {
    for (int y = 0; y < HEIGHT; y++)
        memcpy(inside_margin(framed, y), image + y * WIDTH * INPUTS, WIDTH * INPUTS * sizeof(REAL));
}

/* Where in a framed image the patch starts that gives this corner, 0 to 3, of a pool. */
INLINE int patch_start(int pool, int corner) {
    int y = pool / POOLED_WIDTH * 2 + corner / 2, x = pool % POOLED_WIDTH * 2 + corner % 2;
    return y * LINE + x * INPUTS;
}
