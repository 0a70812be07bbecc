// A multiply-add into registers. `print/product.rs` fills these in: $N is its number, $S the type of a sum, and a
// thread holds $ROWS by $COLUMNS of them. Rows and columns past the matrices' extents count as zeros.

//: ek_outer_products
// Each value that a thread loads serves a whole row or column of its sums.
EK_FN void ek_outer_products_$N($S* sums, $LEFT_VIEW left, $RIGHT_VIEW right) {
#pragma unroll 4
    for (EK_INDEX k = 0; k < left.extent[1]; k++) {
        $S a[$ROWS], b[$COLUMNS];
#pragma unroll
        for (u32 r = 0; r < $ROWS; r++) {
            const u32 row = $ROW_OF_SLOT;
            a[r] = $ROW_EXISTS ? $WIDE_LEFT : 0;
        }
#pragma unroll
        for (u32 c = 0; c < $COLUMNS; c++) {
            const u32 column = $COLUMN_OF_SLOT;
            b[c] = $COLUMN_EXISTS ? $WIDE_RIGHT : 0;
        }
#pragma unroll
        for (u32 slot = 0; slot < $ROWS * $COLUMNS; slot++) {
            sums[slot] = $FMA(a[slot / $COLUMNS], b[slot % $COLUMNS], sums[slot]);
        }
    }
}

//: ek_matrix_products
// The same by `c/mma.h`, where $E is the type of the factors and a lane gives $DEPTH of them from each row.
EK_FN void ek_matrix_products_$N($S* sums, $LEFT_VIEW left, $RIGHT_VIEW right) {
#if EK_MMA
    // The rows that a lane gives to one instruction, the rows of its sums, and the instructions on each axis.
    enum { GIVEN = 16 / EK_MMA_SIDE, HELD = 4 / EK_MMA_COLUMNS, DOWN = $ROWS / HELD, ACROSS = $COLUMNS / EK_MMA_COLUMNS };
    const $E zero = {};
#pragma unroll 4
    for (EK_INDEX first = 0; first < left.extent[1]; first += 4 * $DEPTH) {
        $E a[DOWN * GIVEN * $DEPTH], b[ACROSS * $DEPTH];
#pragma unroll
        for (u32 d = 0; d < $DEPTH; d++) {
            const EK_INDEX k = first + EK_MMA_ALONG * $DEPTH + d;
            const bool inside = left.extent[1] % (4 * $DEPTH) == 0 || k < left.extent[1];
#pragma unroll
            for (u32 r = 0; r < DOWN * GIVEN; r++) {
                const u32 row = $ROW_OF_WAVE + r * EK_MMA_SIDE + EK_MMA_ACROSS;
                a[r * $DEPTH + d] = inside && $ROW_EXISTS ? $LEFT_FACTOR : zero;
            }
#pragma unroll
            for (u32 c = 0; c < ACROSS; c++) {
                const u32 column = $COLUMN_OF_WAVE + c * EK_MMA_SIDE + EK_MMA_ACROSS;
                b[c * $DEPTH + d] = inside && $COLUMN_EXISTS ? $RIGHT_FACTOR : zero;
            }
        }
#pragma unroll
        for (u32 tile = 0; tile < DOWN * ACROSS; tile++) {
            const u32 r = tile / ACROSS, c = tile % ACROSS;
            $S* corner = sums + r * HELD * $COLUMNS + c * EK_MMA_COLUMNS;
            $S four[4];
#pragma unroll
            for (u32 v = 0; v < 4; v++) four[v] = corner[v / EK_MMA_COLUMNS * $COLUMNS + v % EK_MMA_COLUMNS];
            ek_mma_$E(four, a + r * GIVEN * $DEPTH, b + c * $DEPTH);
#pragma unroll
            for (u32 v = 0; v < 4; v++) corner[v / EK_MMA_COLUMNS * $COLUMNS + v % EK_MMA_COLUMNS] = four[v];
        }
    }
#else
    ek_outer_products_$N(sums, left, right);
#endif
}
