/* The gradients, from only those outputs that won their pool, passed the ReLU and matter.

   Each such output adds its patch of the image to its channel's weights, and those weights to the
   patch. Here a line of weights is padded to whole vectors. */

#include "block.h"

enum {
    LINE_VECTORS = VECTORS_FOR(PATCH_LINE),
    PATCH_VECTORS = KERNEL * LINE_VECTORS,
    PADDED_LINE = LINE_VECTORS * LANES,
    PADDED_PATCH = KERNEL * PADDED_LINE,
    REGISTERS = 13, /* for sums, of the 16 that AVX2 has */
    MOST_TERMS = POOLS > OUTPUTS ? POOLS : OUTPUTS,
};

typedef struct {
    int start;
    REAL factor;
} Term;

INLINE int place(int vector, int line) {
    return vector / LINE_VECTORS * line + vector % LINE_VECTORS * LANES;
}

/* Add to one patch a weighted sum of other patches. Each side has its own length of line. */
INLINE void add_patches(REAL *target, int target_line, const REAL *source, int source_line,
                        const Term *terms, int count) {
    if (!count) return;
    UNROLLED (int first = 0; first < PATCH_VECTORS; first += REGISTERS) {
        int width = MIN(REGISTERS, PATCH_VECTORS - first);
        Vector sums[REGISTERS] = {0};
        for (const Term *term = terms; term < terms + count; term++)
            UNROLLED (int v = 0; v < width; v++)
                sums[v] +=
                    term->factor * load(source + term->start + place(first + v, source_line));
        UNROLLED (int v = 0; v < width; v++) {
            REAL *at = target + place(first + v, target_line);
            store(at, load(at) + sums[v]);
        }
    }
}

static void add_to_weights(REAL *to_weights, REAL *to_bias, const REAL *framed,
                           const REAL *gradient, const int *starts, Term *terms) {
    for (int output = 0; output < OUTPUTS; output++) {
        int count = 0;
        for (int i = output; i < POOLS * OUTPUTS; i += OUTPUTS) {
            terms[count] = (Term){starts[i], gradient[i]};
            count += gradient[i] != 0; /* no branch: it could not be predicted */
        }
        add_patches(to_weights + output * PADDED_PATCH, PADDED_LINE, framed, LINE, terms, count);
    }
    for (int pool = 0; pool < POOLS; pool++)
        for (int output = 0; output < OUTPUTS; output++)
            to_bias[output] += gradient[pool * OUTPUTS + output];
}

static void add_to_image(REAL *to_framed, const REAL *weights, const REAL *gradient,
                         const REAL *corners, Term *terms) {
    for (int pool = 0; pool < POOLS; pool++) {
        int counts[4] = {0};
        for (int output = 0, i = pool * OUTPUTS; output < OUTPUTS; output++, i++) {
            int corner = corners[i];
            terms[corner * OUTPUTS + counts[corner]] = (Term){output * PADDED_PATCH, gradient[i]};
            counts[corner] += gradient[i] != 0;
        }
        for (int corner = 0; corner < 4; corner++)
            add_patches(to_framed + patch_start(pool, corner), LINE, weights, PADDED_LINE,
                        terms + corner * OUTPUTS, counts[corner]);
    }
}

/* The gradient that passes the ReLU, and where each winner's patch starts. False if none passes. */
static int trace_back(REAL *restrict gradient, int *restrict starts, const REAL *from_values,
                      const REAL *values, const REAL *corners) {
    int any = 0;
    for (int pool = 0; pool < POOLS; pool++)
        for (int i = pool * OUTPUTS; i < (pool + 1) * OUTPUTS; i++) {
            int corner = corners[i];
            REAL arriving = from_values[i];
            gradient[i] = values[i] <= 0 ? 0 : arriving;
            starts[i] = patch_start(pool, 0) + (corner >> 1) * LINE + (corner & 1) * INPUTS;
            any |= gradient[i] != 0;
        }
    return any;
}

/* `to_images` may be NULL. Returns 0, or 1 if memory has run out. */
int backward(long samples, const REAL *images, const REAL *weight, const REAL *values,
             const REAL *corners, const REAL *from_values, REAL *to_weight, REAL *to_bias,
             REAL *to_images) {
    REAL *weights = zeros(OUTPUTS * PADDED_PATCH), *to_weights = zeros(OUTPUTS * PADDED_PATCH);
    REAL *framed = zeros(FRAMED), *to_framed = zeros(FRAMED), *gradient = allocate(POOLS * OUTPUTS);
    int *starts = allocate(POOLS * OUTPUTS);
    Term *terms = malloc(4 * MOST_TERMS * sizeof(Term));
    int failed = !(weights && to_weights && framed && to_framed && gradient && starts && terms);
    if (failed) goto clean_up;

    for (int line = 0; line < OUTPUTS * KERNEL; line++)
        memcpy(weights + line * PADDED_LINE, weight + line * PATCH_LINE, PATCH_LINE * sizeof(REAL));
    memset(to_bias, 0, OUTPUTS * sizeof(REAL));
    for (long sample = 0, first = 0; sample < samples; sample++, first += POOLS * OUTPUTS) {
        int matters =
            trace_back(gradient, starts, from_values + first, values + first, corners + first);
        if (matters) {
            frame(framed, images + sample * IMAGE);
            add_to_weights(to_weights, to_bias, framed, gradient, starts, terms);
        }
        if (!to_images) continue;
        memset(to_framed, 0, FRAMED * sizeof(REAL));
        if (matters) add_to_image(to_framed, weights, gradient, corners + first, terms);
        for (int y = 0; y < HEIGHT; y++)
            memcpy(to_images + sample * IMAGE + y * WIDTH * INPUTS, inside_margin(to_framed, y),
                   WIDTH * INPUTS * sizeof(REAL));
    }
    for (int line = 0; line < OUTPUTS * KERNEL; line++)
        memcpy(to_weight + line * PATCH_LINE, to_weights + line * PADDED_LINE,
               PATCH_LINE * sizeof(REAL));

clean_up:
    free(weights), free(to_weights), free(framed), free(to_framed);
    free(gradient), free(starts), free(terms);
    return failed;
}
