/* Template: soft-DTW of one pair, and its gradient (ops.h), by anti-diagonals. The cells of one do
 * not depend on each other, and are numbered by their row. So x is laid out as (channels, samples),
 * and y likewise but reversed. The shares are kept in the order in which they are computed. */
#include "engines/elastic/cpu/numbers.h"

#include "jobs/soft_dtw/cpu/kernels.h"

enum { LINES = 4, MARGIN = 2 * NF_LANES };

typedef struct workspace {
    const nf_soft_batch *batch;
    int64_t x_pitch, y_pitch;
    nf_real *lines[LINES]; /* by row, from -1 */
    nf_real *x, *y, *x_gradient, *y_gradient;
    nf_vec *shares; /* two for each vector of cells; NULL without a gradient */
} workspace;

static bool has_gradient(const nf_soft_batch *batch) {
    return batch->x_gradient || batch->y_gradient;
}

static int64_t pitch_for(int64_t length) {
    return nf_round_up(length, NF_LANES) + MARGIN;
}

/* Of all but the shares. */
static int64_t count_reals(const nf_soft_batch *batch) {
    return LINES * pitch_for(batch->n) +
           2 * batch->channels * (pitch_for(batch->n) + pitch_for(batch->m));
}

static nf_row_range rows_on(const nf_soft_batch *batch, int64_t diagonal) {
    const int64_t least_twice = nf_max(0, diagonal - batch->band.high);
    return (nf_row_range){nf_max(diagonal - batch->m + 1, (least_twice + 1) / 2),
                          nf_min(nf_min(batch->n - 1, diagonal), (diagonal - batch->band.low) / 2)};
}

static int64_t count_vectors(nf_row_range rows) {
    return (rows.last - rows.first + NF_LANES) / NF_LANES;
}

static double scratch_bytes(const nf_soft_batch *batch) {
    double vectors = 0;
    for (int64_t diagonal = 0; has_gradient(batch) && diagonal < batch->n + batch->m - 1;
         diagonal++)
        vectors += 2 * (double)count_vectors(rows_on(batch, diagonal));
    return (double)count_reals(batch) * sizeof(nf_real) + vectors * sizeof(nf_vec);
}

static workspace open_workspace(const nf_soft_batch *batch, int64_t pair, nf_real *reals) {
    const int64_t n = batch->n, m = batch->m, channels = batch->channels;
    workspace own = {batch, pitch_for(n), .y_pitch = pitch_for(m)};
    memset(reals, 0, (size_t)count_reals(batch) * sizeof *reals);
    for (int at = 0; at < LINES; at++) own.lines[at] = reals + at * own.x_pitch + 1;
    own.x = reals + LINES * own.x_pitch;
    own.x_gradient = own.x + channels * own.x_pitch;
    own.y = own.x_gradient + channels * own.x_pitch;
    own.y_gradient = own.y + channels * own.y_pitch;
    if (has_gradient(batch)) own.shares = (nf_vec *)(void *)(reals + count_reals(batch));
    const nf_real *x = (const nf_real *)batch->x + pair * n * channels;
    const nf_real *y = (const nf_real *)batch->y + pair * m * channels;
    for (int64_t c = 0; c < channels; c++) {
        for (int64_t i = 0; i < n; i++) own.x[c * own.x_pitch + i] = x[i * channels + c];
        for (int64_t j = 0; j < m; j++) own.y[c * own.y_pitch + m - 1 - j] = y[j * channels + c];
    }
    return own;
}

/* A vector runs past the end of its diagonal. The next diagonals read only one number beyond each
 * end, which this sets. */
static void close_line(nf_real *line, nf_row_range rows, nf_real outside) {
    line[rows.first - 1] = line[rows.last + 1] = outside;
}

NF_ALWAYS_INLINE nf_status run_forward(bool keeps, workspace *own, nf_pace *pace, nf_real *loss) {
    const nf_soft_batch *batch = own->batch;
    const int64_t diagonals = batch->n + batch->m - 1, channels = batch->channels;
    const int64_t x_pitch = own->x_pitch, y_pitch = own->y_pitch;
    const nf_vec parameters[] = {NF_CONSTANT(batch->parameters[0]),
                                 NF_CONSTANT(batch->parameters[1])};
    nf_real *earlier = own->lines[0], *latest = own->lines[1], *sums = own->lines[2];
    nf_vec *kept = own->shares;
    latest[-1] = latest[0] = earlier[0] = NF_REAL_INFINITY;
    for (int64_t diagonal = 0; diagonal < diagonals; diagonal++) {
        const nf_row_range rows = rows_on(batch, diagonal);
        const nf_real *x = own->x, *y = own->y + (batch->m - 1 - diagonal + rows.first);
        for (int64_t i = rows.first; i <= rows.last; i += NF_LANES, y += NF_LANES) {
            nf_vec cost = {0}, shares[NF_MOVES];
            for (int64_t c = 0; c < channels; c++) {
                const nf_vec gap = nf_vec_load(x + c * x_pitch + i) - nf_vec_load(y + c * y_pitch);
                cost = nf_vec_fma(gap, gap, cost);
            }
            const nf_vec before[NF_MOVES] = {[NF_DIAGONAL] = nf_vec_load(earlier + i - 1),
                                             [NF_UP] = nf_vec_load(latest + i - 1),
                                             [NF_LEFT] = nf_vec_load(latest + i)};
            nf_vec_store(sums + i, cost + soft_minimum(before, parameters, shares));
            if (!keeps) continue;
            *kept++ = shares[NF_UP];
            *kept++ = shares[NF_LEFT];
        }
        close_line(sums, rows, NF_REAL_INFINITY);
        nf_real *const spent = earlier;
        earlier = latest, latest = sums, sums = spent;
        NF_TRY(nf_pace_add(pace, count_vectors(rows) * (channels + 10), 1 / (double)diagonals));
    }
    own->shares = kept;
    *loss = latest[batch->n - 1];
    return NF_OK;
}

NF_ALWAYS_INLINE void add_to(nf_real *sums, nf_vec factor, nf_vec gap) {
    nf_vec_store(sums, nf_vec_fma(factor, gap, nf_vec_load(sums)));
}

/* The lines hold what each cell of the later diagonals passes back: up, left, and to the diagonal
 * two before its own. */
static nf_status run_backward(const workspace *given, nf_pace *pace) {
    const workspace own = *given;
    const nf_soft_batch *batch = own.batch;
    const int64_t channels = batch->channels;
    /* Less than this counts for nothing, and would soon be subnormal, which is slow. */
    const nf_vec negligible = NF_CONSTANT(NF_BY_PRECISION(0x1p-60, 0x1p-400)), zero = {0};
    nf_real *up = own.lines[0], *left = own.lines[1];
    memset(up - 1, 0, (size_t)(LINES * own.x_pitch) * sizeof *up);
    left[batch->n - 1] = 1;
    nf_vec lanes = {0};
    for (int lane = 0; lane < NF_LANES; lane++) lanes[lane] = (nf_real)lane;
    const nf_vec *start = own.shares;
    for (int64_t diagonal = batch->n + batch->m - 2; diagonal >= 0; diagonal--) {
        const nf_row_range rows = rows_on(batch, diagonal);
        const nf_vec *shares = start -= 2 * count_vectors(rows);
        nf_real *slant = own.lines[2 + diagonal % 2];
        for (int64_t i = rows.first; i <= rows.last; i += NF_LANES, shares += 2) {
            nf_vec flow =
                nf_vec_load(up + i + 1) + nf_vec_load(left + i) + nf_vec_load(slant + i + 1);
            flow = nf_if_at_most(lanes, NF_CONSTANT(rows.last - i), flow, zero);
            flow = nf_if_at_most(flow, negligible, zero, flow);
            nf_vec_store(up + i, flow * shares[0]);
            nf_vec_store(left + i, flow * shares[1]);
            nf_vec_store(slant + i, flow * nf_vec_max(1 - shares[0] - shares[1], zero));
            const int64_t reversed = batch->m - 1 - diagonal + i;
            for (int64_t c = 0; c < channels; c++) {
                const int64_t in_x = c * own.x_pitch + i, in_y = c * own.y_pitch + reversed;
                const nf_vec gap = nf_vec_load(own.x + in_x) - nf_vec_load(own.y + in_y);
                add_to(own.x_gradient + in_x, flow, gap);
                add_to(own.y_gradient + in_y, flow, gap);
            }
        }
        close_line(up, rows, 0);
        close_line(left, rows, 0);
        close_line(slant, rows, 0);
        NF_TRY(nf_pace_add(pace, count_vectors(rows) * (channels + 2), 0));
    }
    return NF_OK;
}

static nf_status run_pair(const nf_soft_batch *batch, int64_t pair, void *scratch, nf_pace *pace) {
    workspace own = open_workspace(batch, pair, scratch);
    nf_real *loss = (nf_real *)batch->losses + pair;
    if (!own.shares) return run_forward(false, &own, pace, loss);
    NF_TRY(run_forward(true, &own, pace, loss));
    NF_TRY(run_backward(&own, pace));
    const int64_t n = batch->n, m = batch->m, channels = batch->channels;
    nf_real *x = batch->x_gradient, *y = batch->y_gradient;
    for (int64_t c = 0; c < channels; c++) {
        for (int64_t i = 0; x && i < n; i++)
            x[(pair * n + i) * channels + c] = 2 * own.x_gradient[c * own.x_pitch + i];
        for (int64_t j = 0; y && j < m; j++)
            y[(pair * m + j) * channels + c] = -2 * own.y_gradient[c * own.y_pitch + m - 1 - j];
    }
    return NF_OK;
}

const nf_soft_kernels NF_VARIANT(nf_soft_kernels_for) = {scratch_bytes, run_pair};
