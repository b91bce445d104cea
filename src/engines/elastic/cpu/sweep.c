#include "engines/elastic/cpu/sweep.h"

#include "core/memory.h"
#include "core/threads.h"

double nf_cost_in_seconds(const nf_context *context, const nf_pair_measure *measure, double cost) {
    const int lanes = nf_lane_kernels_for(context->isa, measure->dtype)->lanes;
    return nf_pair_core_seconds(context, measure, cost * lanes);
}

static nf_sweep_plan plan_for_height(int lanes, int height, int64_t rows, int64_t columns,
                                     nf_band band, int64_t channels) {
    enum { LEAST_STEP_COST = 6, STRIP_COST = 60, STEPS_BEHIND = 300, LEAST_BEHIND = 16 };
    const int64_t strip_rows = nf_min(rows, (int64_t)lanes * height);
    const int64_t width = nf_max(0, nf_min(columns, band.high - band.low + strip_rows));
    const int64_t steps = width + strip_rows;
    const int64_t edge_rows = (width < columns ? 4 : 2) * strip_rows;
    const double step_cost =
        (double)nf_max(height + 3, LEAST_STEP_COST) + (double)(channels - 1) * (0.6 * height + 1.5);
    const double strip_cost = (double)steps * step_cost +
                              1.5 * height * (double)nf_min(steps, edge_rows) +
                              (double)(strip_rows * channels) + STRIP_COST;
    const int64_t strips = nf_ceil_div(rows, strip_rows);
    const int64_t behind = nf_max(LEAST_BEHIND, STEPS_BEHIND / channels);
    return (nf_sweep_plan){strip_rows, strip_cost * (double)strips,
                           nf_max(1, nf_min(strips, steps / (edge_rows / 2 + behind)))};
}

static nf_sweep_plan cheaper(nf_sweep_plan a, nf_sweep_plan b) {
    return a.cost <= b.cost ? a : b;
}

nf_sweep_plan nf_plan_sweep(const nf_wave_kernels *kernels, int64_t rows, int64_t columns,
                            nf_band band, const nf_pair_measure *measure) {
    enum { PLAIN_ROW_COST = 6, MOST_HIGH_CHANNELS = 63 };
    const int64_t channels = measure->channels;
    if (measure->metric != NF_METRIC_DTW) {
        nf_sweep_plan plan = plan_for_height(kernels->lanes, 1, rows, columns, band, 1);
        plan.cost *= nf_work_per_cell(measure) * 0.7;
        return plan;
    }
    const double width = (double)nf_min(columns, band.high - band.low + 1);
    const nf_sweep_plan plain = {
        1, (double)rows * (width * (2 + 2 * (double)channels) + PLAIN_ROW_COST), 1};
    const nf_sweep_plan low =
        plan_for_height(kernels->lanes, kernels->low_rows, rows, columns, band, channels);
    /* With more channels, the frames of a high strip overflow the first-level cache. */
    if (low.strip_rows == rows || channels > MOST_HIGH_CHANNELS) return cheaper(plain, low);
    return cheaper(cheaper(plain, low), plan_for_height(kernels->lanes, kernels->high_rows, rows,
                                                        columns, band, channels));
}

static void fill_sums(void *sums, nf_dtype dtype, int64_t count, double sum) {
    for (int64_t at = 0; at < count; at++) nf_set_real(sums, dtype, at, sum);
}

/* Strips leave the sums of earlier rows to the left of the band. */
static void clear_outside_band(const nf_dtw_region *region) {
    fill_sums(region->top, region->measure->dtype,
              nf_min(region->columns, region->rows - 1 + region->band.low), INFINITY);
}

static nf_status sweep_alone(const nf_wave_kernels *kernels, const nf_dtw_region *region,
                             void *scratch, nf_pace *pace, double progress_per_cell) {
    const nf_sweep_plan plan =
        nf_plan_sweep(kernels, region->rows, region->columns, region->band, region->measure);
    nf_strip strip = {.region = region,
                      .corner = region->corner,
                      .scratch = plan.strip_rows > 1 || kernels->moves ? scratch : NULL,
                      .progress_per_cell = progress_per_cell};
    for (; strip.first_row < region->rows; strip.first_row += strip.rows) {
        strip.rows =
            nf_min(strip.scratch ? plan.strip_rows : region->rows, region->rows - strip.first_row);
        const double next_corner =
            nf_get_real(region->left, region->measure->dtype, strip.first_row + strip.rows - 1);
        NF_TRY(kernels->sweep(&strip, pace));
        strip.corner = next_corner;
    }
    clear_outside_band(region);
    return NF_OK;
}

/* What passes from a strip to the next, on a cache line of its own. */
typedef struct handover {
    _Alignas(NF_ALIGNMENT) atomic_llong done;
    double corner;
} handover;

typedef struct team_sweep {
    nf_context *context;
    const nf_wave_kernels *kernels;
    const nf_dtw_region *region;
    int64_t strip_rows, scratch_bytes;
    char *scratch;
    handover *handovers; /* one before each strip, and one after the last */
    double progress_per_cell;
} team_sweep;

static nf_status sweep_strip(void *argument, int64_t index, int worker) {
    const team_sweep *job = argument;
    const int64_t first_row = index * job->strip_rows;
    const nf_strip strip = {
        .region = job->region,
        .first_row = first_row,
        .rows = nf_min(job->strip_rows, job->region->rows - first_row),
        .corner = job->handovers[index].corner,
        .scratch = job->scratch + worker * job->scratch_bytes,
        .progress_per_cell = job->progress_per_cell,
        .above = &job->handovers[index].done,
        .done = &job->handovers[index + 1].done,
    };
    nf_pace pace = {.context = job->context, .worker = worker};
    NF_TRY(job->kernels->sweep(&strip, &pace));
    return nf_progress_add(job->context, worker, pace.progress);
}

static nf_status sweep_together(team_sweep *job, int workers, int64_t strips) {
    const nf_dtw_region *region = job->region;
    NF_TRY(nf_alloc(job->context, NF_CPU, strips + 1, sizeof(handover), "the strips of a pair",
                    &job->handovers));
    atomic_init(&job->handovers[0].done, INT64_MAX);
    job->handovers[0].corner = region->corner;
    for (int64_t at = 1; at <= strips; at++) {
        atomic_init(&job->handovers[at].done, -1);
        job->handovers[at].corner = nf_get_real(region->left, region->measure->dtype,
                                                nf_min(at * job->strip_rows, region->rows) - 1);
    }
    NF_TRY(nf_parallel_for(job->context, workers, strips, sweep_strip, job));
    clear_outside_band(region);
    return NF_OK;
}

nf_status nf_dtw_sweep(nf_context *context, const nf_dtw_region *region, double progress_per_cell) {
    const nf_pair_measure *measure = region->measure;
    const nf_wave_kernels *kernels = nf_wave_kernels_of(context->isa, measure);
    const nf_sweep_plan plan =
        nf_plan_sweep(kernels, region->rows, region->columns, region->band, measure);
    const int64_t strips = nf_ceil_div(region->rows, plan.strip_rows);
    const int64_t bytes = nf_round_up(kernels->scratch_bytes(measure->channels), NF_ALIGNMENT);
    int workers =
        nf_workers_for(context, plan.most_workers, nf_cost_in_seconds(context, measure, plan.cost));
    while (workers > 1 &&
           !nf_memory_fits(context, NF_CPU,
                           (double)(workers * bytes + (strips + 1) * (int64_t)sizeof(handover))))
        workers /= 2;

    const nf_scope scope = nf_scope_open(context);
    team_sweep job = {context, kernels, region, plan.strip_rows,
                      bytes,   NULL,    NULL,   progress_per_cell};
    if (workers > 1 || kernels->moves || nf_memory_fits(context, NF_CPU, (double)bytes))
        NF_TRY(nf_alloc(context, NF_CPU, workers, (size_t)bytes, "a wavefront", &job.scratch));
    nf_pace pace = {.context = context};
    NF_TRY(workers > 1 ? sweep_together(&job, workers, strips)
                       : sweep_alone(kernels, region, job.scratch, &pace, progress_per_cell));
    nf_scope_close(context, scope);
    return nf_progress_add(context, 0, pace.progress);
}

nf_dtw_region nf_whole_region(nf_isa isa, const nf_pair_measure *measure, nf_span x, nf_span y,
                              void *sums) {
    const nf_dtype dtype = measure->dtype;
    nf_dtw_region region = {
        .measure = measure,
        .x = x.values,
        .y = y.values,
        .rows = x.length,
        .columns = y.length,
        .n = x.length,
        .m = y.length,
        .band = nf_band_of(measure, x.length, y.length),
        .top = sums,
        .left = (char *)sums + (size_t)y.length * nf_real_size(dtype),
    };
    double top = INFINITY, left = INFINITY;
    if (measure->metric != NF_METRIC_DTW)
        nf_wave_kernels_of(isa, measure)->borders(&region, &region.corner, &top, &left);
    /* A sum of the top border that no cell of the first row replaces would reach a later row. */
    if (isfinite(top)) fill_sums(region.top, dtype, region.columns, INFINITY);
    fill_sums(region.top, dtype, isfinite(top) ? region.band.high + 1 : region.columns,
              measure->open_ends ? 0 : top);
    fill_sums(region.left, dtype, region.rows, left);
    return region;
}

int64_t nf_best_end(nf_dtype dtype, const void *sums, int64_t count) {
    int64_t best = 0;
    for (int64_t j = 1; j < count; j++)
        if (nf_get_real(sums, dtype, j) < nf_get_real(sums, dtype, best)) best = j;
    return best;
}

double nf_distance_of_sum(const nf_pair_measure *measure, double sum, int64_t n, int64_t m) {
    if (measure->root) sum = sqrt(sum);
    if (nf_has_trait(measure, NF_COUNTS_DOWN)) sum /= (double)nf_min(n, m);
    return measure->dtype == NF_FLOAT32 ? (float)sum : sum;
}

static double region_distance(const nf_dtw_region *region) {
    const nf_pair_measure *measure = region->measure;
    const int64_t end = measure->open_ends
                            ? nf_best_end(measure->dtype, region->top, region->columns)
                            : region->columns - 1;
    return nf_distance_of_sum(measure, nf_get_real(region->top, measure->dtype, end), region->rows,
                              region->columns);
}

nf_status nf_sweep_pair(nf_context *context, const nf_sweeper *sweeper, nf_span x, nf_span y,
                        double *distance) {
    const nf_pair_measure *measure = sweeper->measure;
    const int64_t matrices = nf_has_trait(measure, NF_BY_CHANNEL) ? measure->channels : 1;
    const double progress_per_cell =
        sweeper->progress_per_pair /
        ((double)matrices * nf_dtw_cells(measure->radius, x.length, y.length));
    /* The bits are symmetric, and long strips waste least at their ends. */
    const bool swap = !measure->directed && x.length > y.length;
    *distance = 0;
    for (int64_t channel = 0; channel < matrices; channel++) {
        const nf_dtw_region region =
            nf_whole_region(context->isa, measure, swap ? y : x, swap ? x : y, sweeper->borders);
        NF_TRY(sweeper->pace ? sweep_alone(nf_wave_kernels_of(context->isa, measure), &region,
                                           sweeper->scratch, sweeper->pace, progress_per_cell)
                             : nf_dtw_sweep(context, &region, progress_per_cell));
        *distance += region_distance(&region);
        if (measure->dtype == NF_FLOAT32) *distance = (float)*distance;
        x.values = (const char *)x.values + nf_real_size(measure->dtype);
        y.values = (const char *)y.values + nf_real_size(measure->dtype);
    }
    return NF_OK;
}
