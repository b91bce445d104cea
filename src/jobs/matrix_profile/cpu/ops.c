/* The CPU's operations: each shares its tiles or rows out among the threads. */
#include "core/memory.h"
#include "core/threads.h"
#include "jobs/matrix_profile/cpu/kernels.h"

NF_DEFINE_DISPATCH(nf_mp_kernels, nf_mp_kernels_for)

typedef struct loop {
    nf_mp_worker model;
    const nf_mp_kernels *kernels;
    const nf_mp_tile *tiles;
    int64_t scratch_size;
    nf_mp_rows rows;
    int32_t rows_per_task;
} loop;

static nf_mp_worker worker_of(const loop *own, int index) {
    nf_mp_worker worker = own->model;
    worker.exact = nf_window_kernels_for(worker.context->isa, NF_FLOAT64);
    worker.index = index;
    if (worker.scratch) worker.scratch += index * own->scratch_size;
    return worker;
}

static nf_status tile_task(void *argument, int64_t task, int index) {
    const loop *own = argument;
    nf_mp_worker worker = worker_of(own, index);
    if (!worker.pass.walks) return own->kernels->sweep(&worker, own->tiles[task]);
    own->kernels->walk(&worker, own->tiles[task]);
    return NF_OK;
}

static nf_status run_tiles(nf_context *context, const nf_mp_join *join, nf_mp_pass pass,
                           const nf_mp_tile *tiles, int64_t count) {
    loop own = {
        {context, join, .pass = pass}, nf_mp_kernels_for(context->isa, NF_FLOAT64), .tiles = tiles};
    nf_mp_tile largest = {0, 0, 0, 0};
    double pairs = 0;
    for (int64_t at = 0; at < count; at++) {
        largest.rows = (int32_t)nf_max(largest.rows, tiles[at].rows);
        largest.diagonals = (int32_t)nf_max(largest.diagonals, tiles[at].diagonals);
        pairs += (double)(tiles[at].rows + join->length) * (tiles[at].diagonals + NF_MP_BAND);
    }
    own.scratch_size = nf_round_up(own.kernels->scratch_size(join, largest), NF_ALIGNMENT);
    const double seconds =
        pairs * (double)join->channels * nf_mp_core_seconds(context->isa, join->channels);
    const int workers = nf_workers_with_room(context, nf_workers_for(context, count, seconds),
                                             (double)own.scratch_size * sizeof(double));
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, NF_CPU, workers * own.scratch_size, sizeof(double), "the tiles",
                    &own.model.scratch));
    NF_TRY(nf_parallel_for(context, workers, count, tile_task, &own));
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status settle_task(void *argument, int64_t task, int index) {
    const loop *own = argument;
    nf_mp_worker worker = worker_of(own, index);
    const int32_t done = (int32_t)(task * own->rows_per_task);
    nf_mp_measure_leaders(
        &worker, (nf_mp_rows){own->rows.first + done,
                              (int32_t)nf_min(own->rows_per_task, own->rows.count - done)});
    return NF_OK;
}

static nf_status settle(nf_context *context, const nf_mp_join *join, nf_mp_rows rows) {
    const double per_row = (double)join->k * (double)join->channels * (double)(join->length + 50);
    loop own = {{context, join, .scratch = NULL},
                .rows = rows,
                .rows_per_task = (int32_t)nf_round_up((int64_t)(2e5 / per_row) + 1, NF_MOST_LANES)};
    const int64_t tasks = nf_ceil_div(rows.count, own.rows_per_task);
    return nf_parallel_for(context, nf_workers_for(context, tasks, 3e-10 * per_row * rows.count),
                           tasks, settle_task, &own);
}

typedef struct stretches {
    nf_isa isa;
    const nf_mp_join *join;
    const nf_mp_draft *draft;
    int64_t size, count; /* of each channel */
    bool weighs;
} stretches;

static nf_status stretch_task(void *argument, int64_t task, int index) {
    (void)index;
    const stretches *own = argument;
    const nf_mp_draft *draft = own->draft;
    const int64_t channel = task / own->count, first = task % own->count * own->size;
    const int64_t count = nf_min(own->size, draft->series.windows - first);
    if (own->weighs) {
        for (int64_t window = first; window < first + count; window++)
            nf_mp_weigh(own->join, draft, channel, window);
        return NF_OK;
    }
    const int64_t at = channel * draft->series.windows + first;
    nf_mp_find_forms(own->isa, own->join, nf_mp_window(&draft->series, channel, first), count,
                     draft->forms + at);
    nf_mp_kernels_for(own->isa, NF_FLOAT64)
        ->find_norms(nf_mp_filtered(&draft->series, channel, first), own->join->length, count,
                     draft->terms + at, draft->norms + at);
    return NF_OK;
}

static nf_status run_stretches(nf_context *context, const nf_mp_join *join,
                               const nf_mp_draft *draft, bool weighs) {
    const int64_t each = weighs ? 50 : join->length + 50, windows = draft->series.windows;
    const int64_t size = nf_min(4096, nf_round_up((1 << 20) / each + 1, NF_MP_PADDING));
    stretches own = {context->isa, join, draft, size, nf_ceil_div(windows, size), weighs};
    const int64_t tasks = join->channels * own.count;
    const double seconds = 2e-10 * (double)(join->channels * windows) * (double)each;
    return nf_parallel_for(context, nf_workers_for(context, tasks, seconds), tasks, stretch_task,
                           &own);
}

static nf_status describe(nf_context *context, const nf_mp_join *join, const nf_mp_draft *draft) {
    return run_stretches(context, join, draft, false);
}

static nf_status weigh(nf_context *context, const nf_mp_join *join, const nf_mp_draft *draft) {
    return run_stretches(context, join, draft, true);
}

static nf_mp_shape shape(nf_context *context, const nf_mp_join *join) {
    const int threads = nf_thread_count(context);
    return (nf_mp_shape){.diagonals = NF_MP_BAND,
                         .most_bands = 64,
                         .busy_tiles = 16 * threads,
                         .probe_share = 128,
                         .most_probes = 32,
                         .pair_seconds =
                             nf_mp_core_seconds(context->isa, join->channels) / threads};
}

const nf_mp_ops nf_mp_cpu_ops = {shape, describe, weigh, run_tiles, settle};
