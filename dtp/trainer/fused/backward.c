/* The gradients, from only those outputs that won their pool and passed the ReLU.

   Each such output adds its patch of the image to its channel's weights, and those weights to the
   patch. A vector holds neighbouring input channels. Both sums take one such vector at a time, of
   a group of samples or of a band of output channels, so that they read from the fastest cache. */

#include "block.h"

enum {
    GROUP = CEILING(20000, FRAMED_PIXELS * VECTOR_BYTES), /* samples, of about so many bytes */
    BAND = 64,                                            /* output channels: a word's bits */
    BANDS = CEILING(OUTPUTS, BAND),
    HELD = CEILING(WINDOW, CEILING(WINDOW, 13)), /* sums in registers, of which AVX2 has 16 */
};

typedef struct {
    int start; /* of a patch among the group's pixels, in bytes */
    REAL factor;
} Term;

typedef struct {
    Vector to_weights[INPUT_VECTORS][OUTPUTS * WINDOW];
    Vector pixels[GROUP * FRAMED_PIXELS], to_pixels[GROUP * FRAMED_PIXELS];
    int counts[OUTPUTS];                             /* of each output channel's terms */
    uint64_t winners[BANDS][GROUP * POOLS][OFF + 1]; /* the channels for which a corner won */
    Vector weights[INPUT_VECTORS][OUTPUTS * WINDOW]; /* from here on, nothing starts at zero */
    Term terms[OUTPUTS][GROUP * POOLS];
    REAL gradient[GROUP * POOLED];
} Scratch;

/* Pools and pixels are numbered through the group. */
INLINE int patch_start(int pool, int corner) {
    static const int offsets[OFF + 1] = {0, 1, FRAMED_WIDTH, FRAMED_WIDTH + 1};
    return pool / POOLS * FRAMED_PIXELS + pool_start(pool % POOLS) + offsets[corner];
}

INLINE int inside_margin(int member, int pixel) {
    return member * FRAMED_PIXELS + MARGIN * (FRAMED_WIDTH + 1) + offset(pixel, WIDTH);
}

static void list_terms(Scratch *scratch, int member, const char *corners) {
    const REAL *gradient = scratch->gradient + member * POOLED;
    for (int output = 0; output < OUTPUTS; output++) {
        Term *term = scratch->terms[output] + scratch->counts[output];
        UNROLLED (int pool = 0; pool < POOLS; pool++) {
            int corner = corners[pool * OUTPUTS + output];
            int start = member * FRAMED_PIXELS + patch_start(pool, corner);
            *term = (Term){start * VECTOR_BYTES, gradient[pool * OUTPUTS + output]};
            term += corner != OFF; /* no branch: it could not be predicted */
            scratch->winners[output / BAND][member * POOLS + pool][corner] |= 1ULL << output % BAND;
        }
        scratch->counts[output] = term - scratch->terms[output];
    }
}

INLINE void add_to_weights(Scratch *scratch, int v, int first, int width) {
    for (int output = 0; output < OUTPUTS; output++) {
        Vector sums[HELD] = {0}, *target = scratch->to_weights[v] + output * WINDOW + first;
        for (int n = 0; n < scratch->counts[output]; n++) {
            Term term = scratch->terms[output][n];
            const Vector *patch = (Vector *)((char *)scratch->pixels + term.start);
            UNROLLED (int i = 0; i < width; i++)
                sums[i] += term.factor * patch[offset(first + i, KERNEL)];
        }
        UNROLLED (int i = 0; i < width; i++) target[i] += sums[i];
    }
}

INLINE void add_to_pixels(Scratch *scratch, int v, int first, int width, int band, int pool) {
    for (int corner = 0; corner < 4; corner++) {
        Vector sums[HELD] = {0}, *patch = scratch->to_pixels + patch_start(pool, corner);
        for (uint64_t left = scratch->winners[band][pool][corner]; left; left &= left - 1) {
            long output = band * BAND + __builtin_ctzll(left);
            const Vector *weights = scratch->weights[v] + output * WINDOW + first;
            UNROLLED (int i = 0; i < width; i++)
                sums[i] += scratch->gradient[pool * OUTPUTS + output] * weights[i];
        }
        UNROLLED (int i = 0; i < width; i++) patch[offset(first + i, KERNEL)] += sums[i];
    }
}

static void add_group(Scratch *scratch, int v, const long *group, int size, const REAL *images,
                      REAL *to_images) {
    for (int member = 0; member < size; member++)
        for (int i = 0; i < HEIGHT * WIDTH; i++)
            scratch->pixels[inside_margin(member, i)] =
                load(images + group[member] * IMAGE + i * INPUTS, v, INPUTS);
    UNROLLED (int first = 0; first < WINDOW; first += HELD)
        add_to_weights(scratch, v, first, MIN(HELD, WINDOW - first));

    memset(scratch->to_pixels, 0, sizeof scratch->to_pixels);
    UNROLLED (int first = 0; first < WINDOW; first += HELD)
        for (int band = 0; band < BANDS; band++)
            for (int pool = 0; pool < size * POOLS; pool++)
                add_to_pixels(scratch, v, first, MIN(HELD, WINDOW - first), band, pool);
    for (int member = 0; member < size; member++)
        for (int i = 0; i < HEIGHT * WIDTH; i++)
            store(to_images + group[member] * IMAGE + i * INPUTS, v, INPUTS,
                  scratch->to_pixels[inside_margin(member, i)]);
}

/* Returns 0, or 1 if memory has run out. `to_bias` starts at zero. */
int backward(long samples, const REAL *images, const char *corners, const REAL *from_values,
             REAL *to_weight, REAL *to_bias, const REAL *weight, REAL *to_images) {
    Scratch *scratch = aligned_alloc(VECTOR_BYTES, sizeof(Scratch));
    if (!scratch) return 1;
    memset(scratch, 0, offsetof(Scratch, weights));
    for (int i = 0; i < OUTPUTS * WINDOW; i++)
        for (int v = 0; v < INPUT_VECTORS; v++)
            scratch->weights[v][i] = load(weight + i * INPUTS, v, INPUTS);

    for (long sample = 0; sample < samples;) {
        long group[GROUP], size = 0;
        for (; sample < samples && size < GROUP; sample++) {
            REAL *gradient = scratch->gradient + size * POOLED;
            if (pass_relu(gradient, to_bias, from_values, corners, sample)) {
                list_terms(scratch, size, corners + sample * POOLED);
                group[size++] = sample;
            } else {
                memset(to_images + sample * IMAGE, 0, IMAGE * sizeof(REAL));
            }
        }
        for (int v = 0; size && v < INPUT_VECTORS; v++)
            add_group(scratch, v, group, size, images, to_images);
        memset(scratch->counts, 0, sizeof scratch->counts);
        memset(scratch->winners, 0, sizeof scratch->winners);
    }

    for (int i = 0; i < OUTPUTS * WINDOW; i++)
        for (int v = 0; v < INPUT_VECTORS; v++)
            store(to_weight + i * INPUTS, v, INPUTS, scratch->to_weights[v][i]);
    free(scratch);
    return 0;
}
