/* SIMD template: the kernels that read the row-major (n, d) table. They scan its range, update the
 * exact sums (sums.h), and compute |x - c|^2 in float64 and the means, sum(w x) / sum(w). */
#include "jobs/kmeans/cpu/kernels.h"
#include "simd/approx.h"

enum { WIDE_LANES = NF_VECTOR_BYTES / sizeof(double) };

typedef uint64_t limb_vec __attribute__((vector_size(NF_VECTOR_BYTES)));

NF_ALWAYS_INLINE nf_wide load_wide(const nf_real *from) {
    return nf_wide_load((const nf_vec *)(const void *)from, 0);
}

static void scan(const void *given, int64_t count, nf_extent *extent) {
    const nf_real *values = given;
    const nf_vec infinity = nf_vec_splat(NF_REAL_INFINITY);
    nf_vec least = infinity, most = {0};
    nf_vec_bits finite = ~(nf_vec_bits){0};
    for (int64_t at = 0; at < count; at += NF_LANES) {
        nf_vec sizes = {0};
        if (at + NF_LANES <= count)
            sizes = nf_vec_load(values + at);
        else
            memcpy(&sizes, values + at, (size_t)(count - at) * sizeof *values);
        sizes = nf_vec_abs(sizes);
        finite &= sizes < infinity;
        most = nf_vec_max(most, sizes);
        least = nf_vec_min(least, nf_vec_select(sizes > 0, sizes, infinity));
    }
    for (int lane = 0; lane < NF_LANES; lane++) {
        extent->least = fmin(extent->least, least[lane]);
        extent->most = fmax(extent->most, finite[lane] ? most[lane] : NF_REAL_INFINITY);
    }
}

NF_ALWAYS_INLINE limb_vec take_limbs(nf_wide *rest, double rounder) {
    const nf_wide rounded = *rest + rounder;
    *rest -= rounded - rounder;
    return (limb_vec)rounded - (limb_vec)(rounder - (nf_wide){0});
}

NF_ALWAYS_INLINE void add_limbs(uint64_t *sums, limb_vec limbs) {
    limb_vec held;
    memcpy(&held, sums, sizeof held);
    held += limbs;
    memcpy(sums, &held, sizeof held);
}

/* Either cluster's sums may be NULL. */
typedef struct sum_update {
    nf_sum_grid grid;
    int64_t d;
    uint64_t *to, *from;
} sum_update;

NF_ALWAYS_INLINE void transfer_value(sum_update update, bool weighted, nf_long_real value,
                                     int64_t at) {
    double rounder = nf_first_rounder(&update.grid);
    for (int limb = 0; limb < update.grid.limbs; limb++, at += update.d + 1) {
        uint64_t part = nf_take_limb(&value.high, rounder);
        if (weighted) part += nf_take_limb(&value.low, rounder);
        if (update.to) update.to[at] += part;
        if (update.from) update.from[at] -= part;
        rounder *= update.grid.limb_unit;
    }
}

NF_ALWAYS_INLINE void transfer_row(sum_update update, bool weighted, const nf_real *row,
                                   double weight) {
    int64_t column = 0;
    for (; column + WIDE_LANES <= update.d; column += WIDE_LANES) {
        const nf_wide values = load_wide(row + column) * update.grid.value_scale;
        nf_wide high = values * weight, low = {0};
        for (int lane = 0; weighted && lane < WIDE_LANES; lane++)
            low[lane] = nf_exact_product(values[lane], weight).low;
        double rounder = nf_first_rounder(&update.grid);
        for (int64_t limb = 0, at = column; limb < update.grid.limbs; limb++, at += update.d + 1) {
            limb_vec part = take_limbs(&high, rounder);
            if (weighted) part += take_limbs(&low, rounder);
            if (update.to) add_limbs(update.to + at, part);
            if (update.from) add_limbs(update.from + at, -part);
            rounder *= update.grid.limb_unit;
        }
    }
    for (; column < update.d; column++) {
        const double value = row[column] * update.grid.value_scale;
        transfer_value(update, weighted,
                       weighted ? nf_exact_product(value, weight) : (nf_long_real){value, 0},
                       column);
    }
    if (!weighted) update.grid.limbs = 1; /* which holds a weight of 1 */
    transfer_value(update, false, (nf_long_real){weight, 0}, update.d);
}

static void transfer(const nf_kmeans_job *job, const void *values, const double *weights,
                     const nf_row_move *moves, int64_t count, uint64_t *sums) {
    sum_update update = {job->grid, job->d, NULL, NULL};
    const int64_t size = nf_sums_per_cluster(&update.grid, update.d);
    for (const nf_row_move *move = moves; move < moves + count; move++) {
        const nf_real *row = (const nf_real *)values + move->row * update.d;
        update.to = move->to == NF_NO_LABEL ? NULL : sums + move->to * size;
        update.from = move->from == NF_NO_LABEL ? NULL : sums + move->from * size;
        if (weights)
            transfer_row(update, true, row, nf_grid_weight(&update.grid, weights[move->row]));
        else
            transfer_row(update, false, row, 1);
    }
}

NF_ALWAYS_INLINE nf_wide add_squares(bool quick, nf_wide sums, const nf_real *row,
                                     const double *center) {
    nf_wide apart;
    memcpy(&apart, center, sizeof apart);
    apart -= load_wide(row);
    return quick ? nf_wide_multiply_add(apart, apart, sums) : sums + apart * apart;
}

/* The inertia uses one accumulator and no FMA, since its last bits decide between runs that tie. */
NF_ALWAYS_INLINE double error(bool quick, const nf_real *row, const double *center, int64_t d) {
    enum { CHAINS = 4, STEP = CHAINS * WIDE_LANES };
    double sum = 0;
    int64_t column = 0;
    if (d >= WIDE_LANES) {
        nf_wide sums[CHAINS] = {{0}};
        for (; quick && column + STEP <= d; column += STEP) {
            NF_UNROLL
            for (int64_t at = 0; at < STEP; at += WIDE_LANES)
                sums[at / WIDE_LANES] = add_squares(quick, sums[at / WIDE_LANES], row + column + at,
                                                    center + column + at);
        }
        sums[0] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        for (; column + WIDE_LANES <= d; column += WIDE_LANES)
            sums[0] = add_squares(quick, sums[0], row + column, center + column);
        double lanes[2 * WIDE_LANES - 1];
        memcpy(lanes, sums, sizeof *sums);
        NF_UNROLL
        for (int at = 1; at < WIDE_LANES; at++) /* as a tree */
            lanes[WIDE_LANES - 1 + at] = lanes[2 * at - 2] + lanes[2 * at - 1];
        for (int lane = 0; !quick && lane < WIDE_LANES; lane++) sum += lanes[lane];
        if (quick) sum = lanes[2 * WIDE_LANES - 2];
    }
    for (; column < d; column++)
        sum += (row[column] - center[column]) * (row[column] - center[column]);
    return sum;
}

static void errors(const void *values, int64_t count, int64_t d, const double *centers,
                   const int32_t *labels, double *found) {
    for (int64_t at = 0; at < count; at++)
        found[at] =
            labels ? error(false, (const nf_real *)values + at * d, centers + labels[at] * d, d)
                   : error(true, (const nf_real *)values + at * d, centers, d);
}

static void lower_narrow(const nf_real *values, int64_t count, int64_t d, const double *points,
                         int64_t k, double *restrict closest) {
    enum { RUN = 4 * WIDE_LANES };
    for (int64_t first = 0; first < count; first += RUN) {
        double columns[NF_MOST_TRANSPOSED_D][RUN], least[RUN];
        for (int64_t column = 0; column < d; column++)
            for (int64_t at = 0; at < RUN; at++)
                columns[column][at] = values[nf_min(first + at, count - 1) * d + column];
        memcpy(least, closest + first, sizeof least);
        for (const double *point = points; point < points + k * d; point += d) {
            double sums[RUN] = {0};
            for (int64_t column = 0; column < d; column++)
                for (int at = 0; at < RUN; at++)
                    sums[at] += (columns[column][at] - point[column]) *
                                (columns[column][at] - point[column]);
            for (int at = 0; at < RUN; at++)
                least[at] = sums[at] < least[at] ? sums[at] : least[at];
        }
        memcpy(closest + first, least, sizeof least);
    }
}

static void lower(const void *values, int64_t count, int64_t d, const double *points, int64_t k,
                  double *closest) {
    if (d <= NF_MOST_TRANSPOSED_D) {
        lower_narrow(values, count, d, points, k, closest);
        return;
    }
    for (int64_t at = 0; at < count; at++) {
        for (const double *point = points; point < points + k * d; point += d) {
            const double distance = error(true, (const nf_real *)values + at * d, point, d);
            closest[at] = distance < closest[at] ? distance : closest[at];
        }
    }
}

/* nf_read_sum for several columns, in loops that the compiler turns into vectors. */
static nf_cluster average(const nf_kmeans_job *job, const uint64_t *sums, const double *center,
                          double *restrict mean) {
    enum { RUN = 64 };
    const nf_sum_grid grid = job->grid;
    const int64_t d = job->d;
    const nf_long_real mass = nf_read_sum(&grid, d, sums + d);
    if (mass.high == 0) memcpy(mean, center, (size_t)d * sizeof *mean);
    double shift = 0;
    for (int64_t first = 0; mass.high > 0 && first < d; first += RUN) {
        const int64_t count = nf_min(RUN, d - first);
        double highs[RUN] = {0}, lows[RUN] = {0}, unit = 1;
        for (int64_t limb = 0; limb < grid.limbs; limb++) {
            unit *= grid.limb_unit;
            for (int64_t at = 0; at < count; at++) {
                const nf_long_real sum = nf_plus_limb((nf_long_real){highs[at], lows[at]},
                                                      sums[limb * (d + 1) + first + at], unit);
                highs[at] = sum.high;
                lows[at] = sum.low;
            }
        }
        for (int64_t at = 0; at < count; at++)
            mean[first + at] =
                (nf_real)nf_mean_of(&grid, nf_long_tidy((nf_long_real){highs[at], lows[at]}), mass);
        for (int64_t at = first; at < first + count; at++)
            shift += (mean[at] - center[at]) * (mean[at] - center[at]);
    }
    return (nf_cluster){mass.high, shift};
}

const nf_row_kernels NF_VARIANT(nf_row_kernels_for) = {scan, transfer, errors, lower, average};
