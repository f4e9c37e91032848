/* The gradients of a first layer: its images need none, and have too few channels to fill a vector.
   Here a vector holds output channels, and each of them picks the pixels of its own winner. */

#include "block.h"

typedef struct {
    Vector sums[OUTPUT_VECTORS][INPUTS][WINDOW];
    REAL framed[FRAMED], gradient[POOLED + LANES];
    WHOLE corners[POOLED + LANES];
} Scratch;

static void add_sample(Scratch *scratch, int v, int input) {
    Vector sums[WINDOW];
    UNROLLED (int i = 0; i < WINDOW; i++) sums[i] = scratch->sums[v][input][i];
    for (int pool = 0; pool < POOLS; pool++) {
        Vector gradient, above[KERNEL];
        Mask corner;
        memcpy(&gradient, scratch->gradient + pool * OUTPUTS + v * LANES, VECTOR_BYTES);
        memcpy(&corner, scratch->corners + pool * OUTPUTS + v * LANES, VECTOR_BYTES);
        Mask is_right = (corner & 1) != 0, is_lower = corner > 1;
        const REAL *pixel = scratch->framed + pool_start(pool) * INPUTS + input;
        UNROLLED (int y = 0; y <= KERNEL; y++, pixel += LINE)
            UNROLLED (int x = 0; x < KERNEL; x++) {
                /* Subtracting a vector of zeros repeats a number in every lane. */
                Vector left = pixel[x * INPUTS] - (Vector){0};
                Vector here = WHERE(is_right, pixel[(x + 1) * INPUTS] - (Vector){0}, left);
                if (y) sums[(y - 1) * KERNEL + x] += gradient * WHERE(is_lower, here, above[x]);
                above[x] = here;
            }
    }
    UNROLLED (int i = 0; i < WINDOW; i++) scratch->sums[v][input][i] = sums[i];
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
            for (int input = 0; input < INPUTS; input++) add_sample(scratch, v, input);
    }
    for (int output = 0; output < OUTPUTS; output++)
        for (int tap = 0; tap < TAPS; tap++)
            to_weight[output * TAPS + tap] =
                scratch->sums[output / LANES][tap % INPUTS][tap / INPUTS][output % LANES];
    free(scratch);
    return 0;
}
