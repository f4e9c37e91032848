/* The pooled outputs, and for each the corner of its pool that won.

   A vector holds neighbouring output channels, and a panel is up to three vectors. With STEP
   defined, the convolution is Winograd's, by the matrices of dtp/trainer/fused/winograd.py. */

#include "block.h"

enum { PANEL = 3, OUTPUT_VECTORS = VECTORS_FOR(OUTPUTS), TAPS = KERNEL * PATCH_LINE };

/* Each call has a constant width, so that its sums stay in registers. */
#define FOR_EACH_PANEL(function, ...)                                                      \
    do {                                                                                   \
        int first = 0;                                                                     \
        for (; first + PANEL <= OUTPUT_VECTORS; first += PANEL)                            \
            function(first, PANEL, __VA_ARGS__);                                           \
        if (OUTPUT_VECTORS % PANEL) function(first, OUTPUT_VECTORS % PANEL, __VA_ARGS__);  \
    } while (0)

typedef struct {
    const Vector *bias;
    REAL *values, *corners;
} Pooled;

/* Add to four rows of sums the products of four rows of numbers with a panel of weights. */
INLINE void multiply(Vector sums[4][PANEL], const REAL *rows[4], const Vector *panel, int width,
                     int length) {
    _Pragma("GCC unroll 5") for (int i = 0; i < length; i++)
        UNROLLED (int row = 0; row < 4; row++)
            UNROLLED (int v = 0; v < width; v++)
                sums[row][v] += rows[row][i] * panel[i * width + v];
}

#define WHERE(mask, yes, no) \
    (Vector)((mask & (__typeof__(mask))(yes)) | (~mask & (__typeof__(mask))(no)))

/* Pool, add the bias, and apply the ReLU. A NaN stays one, so that divergence shows. */
INLINE void finish(Pooled out, long pool, int vector, Vector corners[4]) {
    Vector zero = {0}, best = corners[0], winner = zero;
    UNROLLED (int corner = 1; corner < 4; corner++) {
        __auto_type wins = (corners[corner] > best) | (corners[corner] != corners[corner]);
        best = WHERE(wins, corners[corner], best);
        winner = WHERE(wins, zero + (REAL)corner, winner);
    }
    best += out.bias[vector];
    __auto_type is_off = best <= zero;
    best = WHERE(is_off, zero, best);
    long place = pool * OUTPUTS + vector * LANES;
    if (vector < OUTPUTS / LANES) {
        store(out.values + place, best), store(out.corners + place, winner);
    } else {
        memcpy(out.values + place, &best, OUTPUTS % LANES * sizeof(REAL));
        memcpy(out.corners + place, &winner, OUTPUTS % LANES * sizeof(REAL));
    }
}

/* One tap's weights of neighbouring output channels. */
INLINE Vector weights_at(const REAL *weight, int vector, int tap) {
    Vector found = {0};
    for (int lane = 0; lane < MIN(LANES, OUTPUTS - vector * LANES); lane++)
        found[lane] = weight[(long)(vector * LANES + lane) * TAPS + tap];
    return found;
}

#ifdef STEP
#include "winograd.h"
#else
#include "direct.h"
#endif

/* Returns 0, or 1 if memory has run out. */
int forward(long samples, const REAL *images, const REAL *weight, const REAL *bias, REAL *values,
            REAL *corners) {
    Vector biases[OUTPUT_VECTORS] = {0};
    memcpy(biases, bias, OUTPUTS * sizeof(REAL));
    Vector *panels = allocate((size_t)OUTPUT_VECTORS * LANES * PACKED_TAPS);
    REAL *framed = zeros(FRAMED), *scratch = allocate(SCRATCH);
    int failed = !(panels && framed && scratch);
    if (!failed) {
        FOR_EACH_PANEL(pack, panels, weight);
        convolve(samples, images, panels, framed, scratch, (Pooled){biases, values, corners});
    }
    free(panels), free(framed), free(scratch);
    return failed;
}
