/* Template: the CPU's kernels of rows.h, as loops that compilers vectorise. */
#include "data/rows.h"
#include "simd/simd.h"

enum { BATCH = 16 }; /* rows whose roots are taken together */

/* Sizes order as their bits, with infinity and NaN last. One is tiny if both 0 - size and
 * size - limit are negative, which needs no branch. */
static double largest_size(const void *from, int64_t count, double tiny_size, bool *has_tiny) {
    const nf_real *values = from;
    nf_real size = (nf_real)tiny_size;
    nf_real_bits largest = 0, signs = 0, limit;
    memcpy(&limit, &size, sizeof limit);
    for (int64_t at = 0; at < count; at++) {
        nf_real_bits bits;
        memcpy(&bits, values + at, sizeof bits);
        bits &= NF_BY_PRECISION(INT32_MAX, INT64_MAX);
        largest = bits > largest ? bits : largest;
        signs |= -bits & (bits - limit);
    }
    *has_tiny |= signs < 0;
    memcpy(&size, &largest, sizeof size);
    return size;
}

static double sum_squares(const nf_real *row, int64_t width) {
    double sums[NF_NORM_SUMS] = {0};
    int64_t first = 0;
    for (; first + NF_NORM_SUMS <= width; first += NF_NORM_SUMS)
        for (int at = 0; at < NF_NORM_SUMS; at++)
            sums[at] += (double)row[first + at] * row[first + at];
    for (int at = 0; at < width - first; at++)
        sums[at] += (double)row[first + at] * row[first + at];
    NF_UNROLL for (int half = NF_NORM_SUMS / 2; half > 0; half /= 2) {
        for (int at = 0; at < half; at++) sums[at] += sums[at + half];
    }
    return sums[0];
}

/* The same for a whole batch of up to NF_NORM_SUMS columns, a row a lane. */
static void sum_narrow_squares(const nf_real *rows, int64_t width, double *squares) {
    double sums[NF_NORM_SUMS][BATCH];
    for (int at = 0; at < width; at++)
        for (int row = 0; row < BATCH; row++)
            sums[at][row] = (double)rows[row * width + at] * rows[row * width + at];
    for (int64_t half = NF_NORM_SUMS / 2, used = width; half > 0;
         used = nf_min(used, half), half /= 2)
        for (int64_t at = half; at < used; at++)
            for (int row = 0; row < BATCH; row++) sums[at - half][row] += sums[at][row];
    memcpy(squares, sums[0], sizeof sums[0]);
}

static void divide_by_largest(const nf_real *rows, int64_t count, int64_t width, nf_real *to) {
    for (int64_t first = 0; first < count * width; first += width) {
        bool unused = false;
        const nf_real largest = (nf_real)largest_size(rows + first, width, 0, &unused);
        for (int64_t at = first; at < first + width; at++) to[at] = rows[at] / largest;
    }
}

static int64_t to_unit_norm(const void *from, int64_t count, int64_t width, void *to) {
    for (int64_t first = 0; first < count; first += BATCH) {
        const int64_t height = nf_min(BATCH, count - first);
        const nf_real *rows = (const nf_real *)from + first * width;
        nf_real *units = (nf_real *)to + first * width;
        if (NF_BY_PRECISION(false, true)) {
            divide_by_largest(rows, height, width, units);
            rows = units;
        }
        double squares[BATCH], factors[BATCH];
        if (width < NF_NORM_SUMS && height == BATCH)
            sum_narrow_squares(rows, width, squares);
        else
            for (int row = 0; row < BATCH; row++)
                squares[row] = row < height ? sum_squares(rows + row * width, width) : 1;
        for (int row = 0; row < BATCH; row++) factors[row] = 1 / sqrt(squares[row]);
        for (int64_t row = 0; row < height; row++) {
            if (!nf_has_direction(squares[row])) return first + row;
            for (int64_t at = row * width; at < (row + 1) * width; at++)
                units[at] = (nf_real)(rows[at] * factors[row]);
        }
    }
    return count;
}

static void scale_columns(const void *from, int64_t count, int64_t width, const double *mean,
                          const double *scale, void *to) {
    /* Narrow rows are taken several at a time. */
    enum { RUN = 256 };
    double means[RUN] = {0}, scales[RUN] = {0};
    const int64_t period = width * nf_max(1, RUN / width);
    if (period > width) {
        for (int64_t at = 0; at < period; at++)
            means[at] = mean[at % width], scales[at] = scale[at % width];
        mean = means, scale = scales;
    }
    for (int64_t first = 0; first < count * width; first += period)
        for (int64_t at = 0, end = nf_min(period, count * width - first); at < end; at++)
            ((nf_real *)to)[first + at] =
                (nf_real)nf_scaled_value(((const nf_real *)from)[first + at], mean[at], scale[at]);
}

static void widen(const uint16_t *from, nf_dtype dtype, int64_t count, void *to) {
    nf_real *values = to;
    int64_t at = 0;
#if defined(NF_SIMD_AVX512) && NF_REAL_BITS == 32
    for (; dtype == NF_FLOAT16 && at + NF_LANES <= count; at += NF_LANES) {
        __builtin_prefetch(from + at + 2048);
        nf_vec_store(values + at,
                     _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)(from + at))));
    }
#endif
    if (dtype == NF_FLOAT16)
        for (; at < count; at++) values[at] = nf_half_to_float(from[at]);
    else
        for (; at < count; at++) values[at] = nf_bfloat_to_float(from[at]);
}

const nf_map_kernels NF_VARIANT(nf_map_kernels_for) = {largest_size, to_unit_norm, scale_columns,
                                                       widen};
