/* The sign rule: a vector's largest entry is positive; of those about as large, the first. */
#include "engines/linalg/solvers.h"

static const double AS_LARGE = 1 - 1e-4;

/* How far each row's entries reach from the value `from`. */
static nf_status find_reach(nf_context *context, nf_matrix vectors, double from, nf_stats **reach) {
    NF_TRY(nf_constants(context, vectors.rows, from, &vectors.shift));
    return nf_column_stats(context, nf_transposed(vectors), reach);
}

static nf_status first_large_entry(nf_context *context, nf_matrix row, double *entry) {
    const nf_scope scope = nf_scope_open(context);
    double *entries, largest = 0;
    NF_TRY(nf_matrix_read(context, row, &entries));
    for (int64_t at = 0; at < row.columns; at++) largest = fmax(largest, fabs(entries[at]));
    while (fabs(*entries) < AS_LARGE * largest) entries++;
    *entry = *entries;
    nf_scope_close(context, scope);
    return NF_OK;
}

/* A row comes to the host only if its highest and lowest entries are about as large. */
nf_status nf_fix_signs(nf_context *context, nf_matrix *vectors) {
    static const double CLEARLY_SMALLER = 0.999;
    nf_stats *upwards, *downwards;
    double *signs;
    vectors->by_row = true;
    NF_TRY(find_reach(context, *vectors, -1, &upwards));
    NF_TRY(find_reach(context, *vectors, 1, &downwards));
    NF_TRY(nf_doubles(context, vectors->rows, &signs));
    for (int64_t at = 0; at < vectors->rows; at++) {
        const double above = upwards[at].largest - 1, below = downwards[at].largest - 1;
        double deciding = above - below;
        if (fmin(above, below) >= CLEARLY_SMALLER * fmax(above, below))
            NF_TRY(first_large_entry(context, nf_rows(*vectors, at, 1), &deciding));
        signs[at] = deciding < 0 ? -1 : 1;
    }
    return nf_share(context, signs, vectors->rows, &vectors->factor);
}
