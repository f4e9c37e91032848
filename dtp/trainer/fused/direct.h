/* Part of forward.c: the direct convolution. The four rows of a product are a pool's patches. */

typedef struct {
    Vector panels[OUTPUT_VECTORS * TAPS];
    REAL framed[FRAMED];
} Scratch;

INLINE void pack(int first, int width, Vector *panels, const REAL *weight) {
    for (int tap = 0; tap < TAPS; tap++)
        for (int v = 0; v < width; v++)
            panels[first * TAPS + tap * width + v] = weights_at(weight, first + v, tap);
}

INLINE void convolve_panel(int first, int width, const Vector *panels, const REAL *framed,
                           Pooled out, long sample) {
    for (int pool = 0; pool < POOLS; pool++) {
        Vector sums[4][PANEL] = {0};
        for (int y = 0; y < KERNEL; y++) {
            const REAL *line = framed + pool_start(pool) * INPUTS + y * LINE;
            const REAL *rows[4] = {line, line + INPUTS, line + LINE, line + LINE + INPUTS};
            multiply(sums, rows, panels + first * TAPS + y * PATCH_LINE * width, width, PATCH_LINE, NULL);
        }
        UNROLLED (int v = 0; v < width; v++)
            finish(out, sample * POOLS + pool, first + v,
                   (Vector[]){sums[0][v], sums[1][v], sums[2][v], sums[3][v]});
    }
}

static void convolve(long samples, const REAL *images, Scratch *scratch, Pooled out) {
    for (long sample = 0; sample < samples; sample++) {
        frame(scratch->framed, images + sample * IMAGE);
        FOR_EACH_PANEL(convolve_panel, scratch->panels, scratch->framed, out, sample);
    }
}
