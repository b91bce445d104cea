/* Blocked Floyd-Warshall on the CPU, in place in the row-major matrix; jobs/paths/ops.h has the
 * formula. A round is two parallel loops: the panels, then the update. The first task of each works
 * on the next round's pivots, so no thread waits for those. */
#include <stdatomic.h>

#include "core/memory.h"
#include "core/progress.h"
#include "core/threads.h"
#include "core/trace.h"
#include "jobs/paths/cpu/minplus.h"
#include "jobs/paths/cpu/ops.h"
#include "jobs/paths/job.h"

/* More pivots per round save passes over the matrix, but their block takes longer to close. */
enum { LEAST_NODES_FOR_MOST_PIVOTS = 4096 };

/* The strips of one task stay in the L2 cache. */
enum { TASK_STRIP_BYTES = 160 << 10, TASKS_PER_WORKER = 8 };

/* Each worker starts on the same columns in both loops of every round, and then steals work from
 * others. So it reuses its strips, and may still have its part of the matrix in its own cache. */
typedef struct share {
    _Alignas(NF_ALIGNMENT) atomic_llong next;
    int64_t end;
} share;

typedef struct closure {
    nf_floyd_round round;
    const nf_minplus_kernels *kernels;
    int64_t patches;      /* of rows */
    int64_t task_columns; /* a multiple of NF_WIDE_PATCH */
    int workers;
    share *shares;
    atomic_bool narrow;
    int64_t cycle_node;
} closure;

static bool has_next(const nf_floyd_round *round) {
    return round->first + round->count < round->matrix->n;
}

static void share_out(const closure *job, int64_t pieces) {
    for (int worker = 0; worker < job->workers; worker++) {
        job->shares[worker].next = pieces * worker / job->workers;
        job->shares[worker].end = pieces * (worker + 1) / job->workers;
    }
}

/* There is one piece for each task. */
static int64_t take_piece(const closure *job, int worker) {
    for (;; worker = (worker + 1) % job->workers) {
        share *from = job->shares + worker;
        const int64_t piece = from->next < from->end ? from->next++ : from->end;
        if (piece < from->end) return piece;
    }
}

static nf_status panel_task(void *argument, int64_t task, int worker) {
    closure *job = argument;
    if (task > 0) {
        const int64_t node_block = take_piece(job, worker);
        if (!job->kernels->fill_panels(&job->round, node_block * NF_NODE_BLOCK))
            job->narrow = false;
    } else if (has_next(&job->round)) {
        job->kernels->take_next(&job->round);
    }
    return NF_OK;
}

static nf_status update_task(void *argument, int64_t task, int worker) {
    closure *job = argument;
    const nf_floyd_round *round = &job->round;
    if (task == 0) {
        if (has_next(round)) job->cycle_node = job->kernels->close_next(round);
        return NF_OK;
    }
    const int64_t piece = take_piece(job, worker);
    const int64_t n = round->matrix->n, row = piece % job->patches * NF_PATCH;
    const int64_t column = piece / job->patches * job->task_columns;
    nf_patch patch = {row, nf_min(n, row + NF_PATCH), column,
                      nf_min(n, column + job->task_columns)};
    const bool narrow = job->narrow;
    if (round->matrix->symmetric)
        patch.column = nf_max(column, narrow ? row - row % NF_WIDE_PATCH : row);
    const bool of_pivots = row >= round->first && row < round->first + round->count;
    if (!of_pivots && patch.column < patch.column_end) job->kernels->update(round, patch, narrow);
    return NF_OK;
}

static nf_status allocate_round(nf_context *context, nf_floyd_round *round) {
    const char *what = "the panels of Floyd-Warshall";
    const size_t real = nf_real_size(round->matrix->dtype);
    const int64_t square = round->block * round->block;
    const int64_t panel = round->block * nf_round_up(round->matrix->n, NF_WIDE_PATCH);
    NF_TRY(nf_alloc(context, NF_CPU, square, real, what, &round->pivots));
    NF_TRY(nf_alloc(context, NF_CPU, square, real, what, &round->next_pivots));
    NF_TRY(nf_alloc(context, NF_CPU, panel, real, what, &round->to_pivots));
    NF_TRY(nf_alloc(context, NF_CPU, panel, real, what, &round->from_pivots));
    if (!round->matrix->may_narrow || round->matrix->n <= NF_WIDE_PATCH) return NF_OK;
    NF_TRY(nf_alloc(context, NF_CPU, panel, sizeof(uint32_t), what, &round->narrow_to));
    NF_TRY(nf_alloc_zeros(context, panel, sizeof(uint16_t), what,
                          &round->narrow_from)); /* a last strip's padding */
    return NF_OK;
}

/* Pruning changes no bit, so a call that is short of memory goes without. */
static nf_status allow_pruning(nf_context *context, closure *job) {
    nf_floyd_round *round = &job->round;
    const size_t real = nf_real_size(round->matrix->dtype);
    const int64_t strips = nf_round_up(round->matrix->n, NF_WIDE_PATCH) / job->kernels->strip_width;
    if (round->matrix->n <= NF_WIDE_PATCH || context->pruning == NF_PRUNE_NEVER ||
        !nf_memory_fits(context, NF_CPU, (double)(strips * round->block) * (double)real))
        return NF_OK;
    round->always_prunes = context->pruning == NF_PRUNE_ALWAYS;
    return nf_alloc(context, NF_CPU, strips * round->block, real, "pruning", &round->minima);
}

static int64_t pivots_per_round(const nf_context *context, int64_t n) {
    if (n >= LEAST_NODES_FOR_MOST_PIVOTS || context->plan_for_large_job) return NF_MOST_PIVOTS;
    return nf_min(NF_PATCH, nf_round_up(n, NF_NODE_BLOCK));
}

static int64_t columns_per_task(const closure *job) {
    const nf_paths_matrix *matrix = job->round.matrix;
    const int64_t cached =
        TASK_STRIP_BYTES / (job->round.block * (int64_t)nf_real_size(matrix->dtype));
    const int64_t shared = matrix->n * job->patches / (TASKS_PER_WORKER * job->workers);
    return nf_max(1, nf_min(cached, shared) / NF_WIDE_PATCH) * NF_WIDE_PATCH;
}

static nf_status run_rounds(nf_context *context, closure *job) {
    nf_floyd_round *round = &job->round;
    const int64_t n = round->matrix->n, tasks = job->patches * nf_ceil_div(n, job->task_columns);
    const int64_t node_blocks = nf_round_up(n, nf_min(round->block, NF_PATCH)) / NF_NODE_BLOCK;
    job->kernels->take_next(round);
    job->cycle_node = job->kernels->close_next(round);
    while (has_next(round) && job->cycle_node == NF_NO_NODE) {
        void *closed = round->next_pivots;
        round->next_pivots = round->pivots;
        round->pivots = closed;
        round->first += round->count;
        round->count = nf_min(round->block, n - round->first);
        job->narrow = true;
        share_out(job, node_blocks);
        NF_TRY(nf_parallel_for(context, job->workers, 1 + node_blocks, panel_task, job));
        share_out(job, tasks);
        NF_TRY(nf_parallel_for(context, job->workers, 1 + tasks, update_task, job));
        NF_TRY(nf_progress_add(context, 0, (double)round->count));
    }
    return NF_OK;
}

nf_status nf_paths_cpu_close(nf_context *context, const nf_paths_matrix *matrix,
                             int64_t *cycle_node) {
    const nf_scope scope = nf_scope_open(context);
    const int64_t n = matrix->n;
    closure job = {
        .round = {.matrix = matrix,
                  .block = pivots_per_round(context, n),
                  .adds_by_fma = context->adds_by_fma},
        .kernels = nf_minplus_kernels_for(context->isa, matrix->dtype),
        .patches = nf_ceil_div(n, NF_PATCH),
    };
    const double seconds = nf_paths_relaxing_seconds(context, matrix->dtype, pow((double)n, 3));
    job.workers = nf_workers_for(context, job.patches * job.patches / 2, seconds);
    job.task_columns = columns_per_task(&job);
    NF_TRY(nf_alloc(context, NF_CPU, job.workers, sizeof(share), "the threads", &job.shares));
    NF_TRY(allocate_round(context, &job.round));
    NF_TRY(allow_pruning(context, &job));
    bool pruned = false;
    job.round.pruned = &pruned;
    NF_TRY(run_rounds(context, &job));
    nf_trace("pruned updates", pruned);
    nf_scope_close(context, scope);
    *cycle_node = job.cycle_node;
    for (int64_t node = 0; node < n; node++)
        nf_set_real(matrix->cells, matrix->dtype, node * n + node, 0);
    return matrix->symmetric ? nf_paths_cpu_mirror(context, matrix) : NF_OK;
}
