/* The gradients of a layer whose images need none, and have too few channels to fill a vector.
   Here a vector holds output channels, and all four corners of a pool are visited. */

#include "block.h"

#if INPUTS <= 4

enum { HELD = CEILING(TAPS, CEILING(TAPS, REGISTERS - 4)) }; /* taps in one pass */

typedef struct {
    Vector sums[OUTPUT_VECTORS][TAPS];
    REAL framed[FRAMED], gradient[POOLED + LANES], corners[POOLED + LANES];
} Scratch;

INLINE void add_taps(Scratch *scratch, int v, int first, int width) {
    Vector sums[HELD];
    UNROLLED (int i = 0; i < width; i++) sums[i] = scratch->sums[v][first + i];
    for (int pool = 0; pool < POOLS; pool++) {
        Vector gradient = load(scratch->gradient + pool * OUTPUTS + v * LANES, 0, LANES);
        Vector winners = load(scratch->corners + pool * OUTPUTS + v * LANES, 0, LANES);
        _Pragma("GCC unroll 1") for (int corner = 0; corner < 4; corner++) {
            const REAL *patch = scratch->framed + (pool_start(pool) + offset(corner, 2)) * INPUTS;
            Vector own = WHERE(winners == (REAL)corner, gradient, (Vector){0});
            UNROLLED (int i = 0; i < width; i++)
                sums[i] += own * patch[(first + i) / PATCH_LINE * LINE + (first + i) % PATCH_LINE];
        }
    }
    UNROLLED (int i = 0; i < width; i++) scratch->sums[v][first + i] = sums[i];
}

/* Returns 0, or 1 if memory has run out. `to_bias` starts at zero. */
int backward_to_weights(long samples, const REAL *images, const char *corners,
                        const REAL *from_values, REAL *to_weight, REAL *to_bias) {
    Scratch *scratch = aligned_alloc(VECTOR_BYTES, sizeof(Scratch));
    if (!scratch) return 1;
    memset(scratch, 0, sizeof(Scratch));
    for (long sample = 0; sample < samples; sample++) {
        if (!pass_relu(scratch->gradient, to_bias, from_values, corners, sample)) continue;
        for (int i = 0; i < POOLED; i++) scratch->corners[i] = corners[sample * POOLED + i];
        frame(scratch->framed, images + sample * IMAGE);
        for (int v = 0; v < OUTPUT_VECTORS; v++)
            UNROLLED (int first = 0; first < TAPS; first += HELD)
                add_taps(scratch, v, first, MIN(HELD, TAPS - first));
    }
    for (int output = 0; output < OUTPUTS; output++)
        for (int tap = 0; tap < TAPS; tap++)
            to_weight[output * TAPS + tap] = scratch->sums[output / LANES][tap][output % LANES];
    free(scratch);
    return 0;
}

#endif
