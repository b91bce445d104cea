/* Joining by measuring: whole blocks, chosen rows, or a sample. */
#include "core/cuda_module.h"
#include "core/memory.h"
#include "core/progress.h"
#include "core/random.h"
#include "core/threads.h"
#include "jobs/pairs/join.h"

/* ---- Compacting a measured block ---- */

enum { PAIRS_PER_TASK = 1 << 14 };

typedef struct compaction {
    nf_found_pairs *found;
    const nf_pair_block *block;
    int64_t rows_per_task;
} compaction;

static nf_status compact_rows(void *argument, int64_t task, int worker) {
    const compaction *job = argument;
    const nf_pair_block *block = job->block;
    const nf_join join = job->found->join;
    const int64_t columns = block->columns.count;
    const int64_t end_row = nf_min((task + 1) * job->rows_per_task, block->rows.count);
    for (int64_t row = task * job->rows_per_task; row < end_row; row++) {
        for (int64_t first = block->upper ? row + 1 : 0; first < columns; first += NF_SCAN_WIDTH) {
            const int64_t end = nf_min(first + NF_SCAN_WIDTH, columns);
            if (end - first == NF_SCAN_WIDTH && !nf_any_within(block->distances, block->rows.dtype,
                                                               row * columns + first, join.limit))
                continue;
            nf_close_pair pair;
            for (int64_t column = first; column < end; column++)
                if (nf_join_keeps(&join, block, row, column, &pair))
                    NF_TRY(nf_found_add(job->found, worker, pair));
        }
    }
    return NF_OK;
}

static nf_status compact_on_cpu(nf_context *context, const nf_pair_block *block, void *found) {
    compaction job = {found, block, nf_ceil_div(PAIRS_PER_TASK, block->columns.count)};
    const int64_t tasks = nf_ceil_div(block->rows.count, job.rows_per_task);
    return nf_parallel_for(context, nf_workers_for(context, tasks, 0.2e-9 * nf_pairs_in(block)),
                           tasks, compact_rows, &job);
}

/* Where a stretch of the block keeps more pairs than the buffer holds, shorter ones are taken. */
static nf_status compact_on_gpu(nf_context *context, const nf_pair_block *block, void *state) {
    nf_found_pairs *found = state;
    const int64_t all = block->rows.count * block->columns.count;
    int64_t room = nf_min(all, context->plan_for_large_job ? 1 + all / 16 : 1 << 22);
    while (room > 1 &&
           !nf_memory_fits(context, NF_CUDA, 2.0 * (double)room * sizeof(nf_close_pair)))
        room /= 2;
    const nf_scope scope = nf_scope_open(context);
    nf_close_pair *buffer;
    NF_TRY(nf_alloc(context, NF_CUDA, room, sizeof *buffer, "the pairs of a block", &buffer));
    for (int64_t first = 0, step = all, count; first < all;) {
        const int64_t end = nf_min(first + step, all);
        NF_TRY(context->cuda->join->compact(context, &found->join, block, first, end, buffer, room,
                                            &count));
        if (count > room) {
            step = nf_max(room, (end - first) * room / count / 2);
            continue;
        }
        first = end;
        NF_TRY(nf_found_download(found, buffer, count));
    }
    nf_scope_close(context, scope);
    return nf_progress_add(context, 0, nf_pairs_in(block));
}

nf_status nf_join_in_full(nf_found_pairs *found, const nf_pair_block *block) {
    nf_context *context = found->context;
    return nf_visit_measured(context, block,
                             context->device == NF_CPU ? compact_on_cpu : compact_on_gpu, found);
}

/* ---- Parts of a block ---- */

/* The series at some rising positions, as a set in the current scope. */
static nf_status choose_from(nf_context *context, const int64_t *positions, int64_t count,
                             nf_series_set *set) {
    nf_slot *slots, *on_device;
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *slots, "a list of series", &slots));
    for (int64_t at = 0; at < count; at++) slots[at] = nf_set_host_slot(set, positions[at]);
    set->slots = set->host_slots = slots;
    *set = nf_set_slice(set, 0, count);
    if (context->device == NF_CPU) return NF_OK;
    NF_TRY(nf_alloc(context, NF_CUDA, count, sizeof *slots, "a list of series", &on_device));
    set->slots = on_device;
    return nf_copy(context, NF_CUDA, on_device, NF_CPU, slots, count * (int64_t)sizeof *slots);
}

nf_status nf_join_rows(nf_found_pairs *found, const nf_pair_block *block, const int64_t *rows,
                       int64_t count) {
    if (count == 0) return NF_OK;
    const nf_scope scope = nf_scope_open(found->context);
    nf_pair_block part = {block->measure, block->rows, block->columns, .upper = false};
    NF_TRY(choose_from(found->context, rows, count, &part.rows));
    NF_TRY(nf_join_in_full(found, &part));
    nf_scope_close(found->context, scope);
    return NF_OK;
}

/* One series from each of equal strata, which span LEAST_STRATUM or more. */
static nf_status sample_from(nf_context *context, double wanted, uint64_t seed,
                             nf_series_set *set) {
    enum { LEAST_STRATUM = 32 };
    const int64_t count =
        (int64_t)fmin(ceil(wanted), (double)nf_ceil_div(set->count, LEAST_STRATUM));
    int64_t *positions;
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *positions, "a list of series", &positions));
    for (int64_t at = 0; at < count; at++) {
        const int64_t first = at * set->count / count, end = (at + 1) * set->count / count;
        positions[at] = first + (int64_t)(nf_random_at(seed, (uint64_t)at) * (double)(end - first));
    }
    return choose_from(context, positions, count, set);
}

nf_status nf_join_sample(const nf_found_pairs *found, const nf_pair_block *block, double pairs,
                         uint64_t seed, double *share, int64_t *hits) {
    nf_context *context = found->context;
    const nf_scope scope = nf_scope_open(context);
    const nf_progress_span outer = nf_progress_enter(context, 0, 0);
    nf_pair_block part = {block->measure, block->rows, block->columns, .upper = false};
    NF_TRY(sample_from(context, sqrt(pairs), 2 * seed, &part.rows));
    NF_TRY(sample_from(context, pairs / (double)part.rows.count, 2 * seed + 1, &part.columns));
    nf_found_pairs among = *found;
    among.filled = 0;
    NF_TRY(nf_alloc_zeros(context, nf_thread_count(context), sizeof *among.chains, "the pairs",
                          &among.chains));
    const nf_status status = nf_join_in_full(&among, &part);
    *hits = nf_found_count(&among);
    *share = (double)*hits / nf_pairs_in(&part);
    nf_found_free(&among);
    NF_TRY(status);
    nf_scope_close(context, scope);
    return nf_progress_leave(context, outer);
}
