/* Part of forward.c: Winograd's convolution. The four rows of a product are four tiles.

   Tiles are numbered through the whole batch, and taken a group at a time. */

enum {
    TILE = STEP + KERNEL - 1,
    GROUP = 16,
    POINTS = TILE * TILE,
    TILES_ACROSS = POOLED_WIDTH * 2 / STEP,
    TILES = POOLED_HEIGHT * 2 / STEP * TILES_ACROSS,
    PACKED_TAPS = POINTS * INPUTS,
    /* The spare vector keeps a tile's points from all falling into one set of the cache. */
    POINT_STRIDE = GROUP * INPUT_VECTORS + 1,
};

typedef struct {
    Vector panels[OUTPUT_VECTORS * PACKED_TAPS];
    Vector points[POINTS * POINT_STRIDE];
    Vector products[GROUP][PANEL][POINTS + 1];
    REAL framed[FRAMED];
} Scratch;

static const REAL from_inputs[] = {FROM_INPUTS}, from_kernel[] = {FROM_KERNEL},
                  to_outputs[] = {TO_OUTPUTS};

/* matrix @ square @ matrix.T. Unrolled, it costs nothing for the matrix's zeros. */
INLINE void transform(Vector *result, int stride, const REAL *matrix, int rows, int columns,
                      const Vector *square) {
    Vector half[TILE][TILE];
    UNROLLED (int x = 0; x < columns; x++)
        UNROLLED (int y = 0; y < rows; y++) {
            Vector sum = -(Vector){0};
            UNROLLED (int i = 0; i < columns; i++)
                if (matrix[y * columns + i])
                    sum += matrix[y * columns + i] * square[i * columns + x];
            half[y][x] = sum;
        }
    UNROLLED (int y = 0; y < rows; y++)
        UNROLLED (int x = 0; x < rows; x++) {
            Vector sum = -(Vector){0};
            UNROLLED (int i = 0; i < columns; i++)
                if (matrix[x * columns + i]) sum += matrix[x * columns + i] * half[y][i];
            result[(y * rows + x) * stride] = sum;
        }
}

INLINE void pack(int first, int width, Vector *panels, const REAL *weight) {
    for (int input = 0; input < INPUTS; input++)
        for (int v = 0; v < width; v++) {
            Vector kernel[KERNEL * KERNEL];
            for (int i = 0; i < KERNEL * KERNEL; i++)
                kernel[i] = weights_at(weight, first + v, i * INPUTS + input);
            Vector *packed = panels + first * PACKED_TAPS + input * width + v;
            transform(packed, INPUTS * width, from_kernel, TILE, KERNEL, kernel);
        }
}

INLINE int first_pool(int tile) {
    return (tile / TILES_ACROSS * POOLED_WIDTH + tile % TILES_ACROSS) * (STEP / 2);
}

static void transform_tile(Vector *points, const REAL *start) {
    for (int v = 0; v < INPUT_VECTORS; v++) {
        Vector pixels[POINTS];
        UNROLLED (int i = 0; i < POINTS; i++)
            memcpy(pixels + i, start + offset(i, TILE) * INPUTS + v * LANES, sizeof(Vector));
        transform(points + v, POINT_STRIDE, from_inputs, TILE, TILE, pixels);
    }
}

static void finish_tile(Pooled out, long tile, int vector, const Vector products[POINTS]) {
    Vector outputs[STEP * STEP];
    transform(outputs, 1, to_outputs, STEP, TILE, products);
    long start = tile / TILES * POOLS + first_pool(tile % TILES);
    UNROLLED (int y = 0; y < STEP; y += 2)
        UNROLLED (int x = 0; x < STEP; x += 2) {
            Vector *at = outputs + y * STEP + x;
            finish(out, start + y / 2 * POOLED_WIDTH + x / 2, vector,
                   (Vector[]){at[0], at[1], at[STEP], at[STEP + 1]});
        }
}

INLINE void convolve_panel(int first, int width, Scratch *scratch, Pooled out, long start,
                           int count) {
    for (int point = 0; point < POINTS; point++) {
        const Vector *panel = scratch->panels + first * PACKED_TAPS + point * INPUTS * width;
        const Vector *points = scratch->points + point * POINT_STRIDE;
        for (int tile = 0; tile < count; tile += 4) {
            Vector sums[4][PANEL] = {0};
            const REAL *rows[4];
            UNROLLED (int row = 0; row < 4; row++)
                rows[row] = (REAL *)(points + (tile + row) * INPUT_VECTORS);
            /* The weights outgrow the cache, so each pass fetches a part of the next point's. */
            multiply(sums, rows, panel, width, INPUTS, panel + (width + tile / 4 % width) * INPUTS);
            UNROLLED (int row = 0; row < 4; row++)
                UNROLLED (int v = 0; v < width; v++)
                    scratch->products[tile + row][v][point] = sums[row][v];
        }
    }
    for (int tile = 0; tile < count; tile++)
        for (int v = 0; v < width; v++)
            finish_tile(out, start + tile, first + v, scratch->products[tile][v]);
}

static void convolve(long samples, const REAL *images, Scratch *scratch, Pooled out) {
    for (long start = 0; start < samples * TILES; start += GROUP) {
        int count = MIN(GROUP, samples * TILES - start);
        /* Up to a multiple of four: the spare rows are multiplied too, and then left unused. */
        for (int i = 0; i < CEILING(count, 4) * 4; i++) {
            long tile = start + MIN(i, count - 1);
            if (tile % TILES == 0) frame(scratch->framed, images + tile / TILES * IMAGE);
            transform_tile(scratch->points + i * INPUT_VECTORS,
                           scratch->framed + pool_start(first_pool(tile % TILES)) * INPUTS);
        }
        FOR_EACH_PANEL(convolve_panel, scratch, out, start, count);
    }
}
