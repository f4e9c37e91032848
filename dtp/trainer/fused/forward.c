/* The pooled outputs, and for each the corner of its pool that won.

   A vector holds neighbouring output channels, and a panel is a few vectors. With STEP defined,
   the convolution is Winograd's, by the matrices of dtp/trainer/fused/winograd.py. */

#include "block.h"

enum { PANEL = VECTOR_BYTES == 64 ? 4 : 3 }; /* AVX-512 has 32 registers, and AVX2 has 16 */

typedef short Shorts __attribute__((vector_size(2 * LANES)));
typedef char Bytes __attribute__((vector_size(LANES)));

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
    REAL *values;
    char *corners;
} Pooled;

/* Add to four rows of sums the products of four rows of numbers with a panel of weights.
   Meanwhile `ahead`, if given, is fetched into the cache. */
INLINE void multiply(Vector sums[4][PANEL], const REAL *rows[4], const Vector *panel, int width,
                     int length, const Vector *ahead) {
    _Pragma("GCC unroll 4") for (int i = 0; i < length; i++) {
        if (ahead) __builtin_prefetch(ahead + i);
        UNROLLED (int row = 0; row < 4; row++)
            UNROLLED (int v = 0; v < width; v++)
                sums[row][v] += rows[row][i] * panel[i * width + v];
    }
}

/* Pool, add the bias, and apply the ReLU. A NaN stays one, so that divergence shows. */
INLINE void finish(Pooled out, long pool, int v, Vector corners[4]) {
    Vector best = corners[0];
    Mask winner = {0};
    UNROLLED (int corner = 1; corner < 4; corner++) {
        Mask wins = corners[corner] > best;
        best = WHERE(wins, corners[corner], best);
        winner = (wins & corner) | (~wins & winner);
    }
    /* A NaN loses every comparison, so it comes back in through a sum. */
    best += 0 * (corners[1] + corners[2] + corners[3]) + out.bias[v];
    Mask is_off = best <= 0;
    store(out.values + pool * OUTPUTS, v, OUTPUTS, WHERE(is_off, (Vector){0}, best));
    winner = (is_off & OFF) | (~is_off & winner);
    Bytes bytes = __builtin_convertvector(__builtin_convertvector(winner, Shorts), Bytes);
    char *to = out.corners + pool * OUTPUTS + v * LANES;
    if (v < OUTPUTS / LANES) memcpy(to, &bytes, LANES);
    else memcpy(to, &bytes, OUTPUTS % LANES);
}

/* One tap's weights of neighbouring output channels. */
INLINE Vector weights_at(const REAL *weight, int v, int tap) {
    Vector found;
    UNROLLED (int lane = 0; lane < LANES; lane++)
        found[lane] = weight[(long)MIN(v * LANES + lane, OUTPUTS - 1) * TAPS + tap];
    return found;
}

#ifdef STEP
#include "winograd.h"
#else
#include "direct.h"
#endif

/* Returns 0, or 1 if memory has run out. */
int forward(long samples, const REAL *images, const REAL *weight, const REAL *bias, REAL *values,
            char *corners) {
    Vector biases[OUTPUT_VECTORS] = {0};
    memcpy(biases, bias, OUTPUTS * sizeof(REAL));
    Scratch *scratch = aligned_alloc(VECTOR_BYTES, sizeof(Scratch));
    if (!scratch) return 1;
    memset(scratch->framed, 0, sizeof scratch->framed);
    FOR_EACH_PANEL(pack, scratch->panels, weight);
    convolve(samples, images, scratch, (Pooled){biases, values, corners});
    free(scratch);
    return 0;
}
