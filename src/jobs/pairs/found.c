#include "jobs/pairs/found.h"

#include <stdlib.h>

#include "core/limits.h"
#include "core/memory.h"
#include "core/progress.h"
#include "core/result.h"
#include "core/threads.h"
#include "engines/topk/topk.h"

/* ---- Collecting ---- */

nf_status nf_found_open(nf_context *context, nf_join join, nf_dtype dtype, double possible,
                        nf_found_pairs *found) {
    /* While they are sorted, the pairs are held twice, and the work needs some room too. */
    const double bytes =
        (double)(sizeof(nf_close_pair) + 2 * sizeof(int64_t) + nf_real_size(dtype));
    const double surely_fitting = 1e6;
    *found = (nf_found_pairs){context, join, .most = INFINITY};
    if (possible > surely_fitting) found->most = floor(nf_host_memory_free("") / bytes);
    const double allowed = floor((double)context->memory_limit / sizeof(nf_close_pair));
    found->is_limited =
        context->device == NF_CPU && context->memory_limit > 0 && allowed < found->most;
    if (found->is_limited) found->most = allowed;
    return nf_alloc_zeros(context, nf_thread_count(context), sizeof *found->chains, "the pairs",
                          &found->chains);
}

void nf_found_free(nf_found_pairs *found) {
    for (int worker = 0; found->chains && worker < nf_thread_count(found->context); worker++) {
        for (nf_pair_chunk *chunk = found->chains[worker].first, *next; chunk; chunk = next) {
            next = chunk->next;
            free(chunk);
        }
        found->chains[worker] = (nf_pair_chain){NULL, NULL};
    }
    found->filled = 0;
}

nf_status nf_found_download(nf_found_pairs *found, const nf_close_pair *pairs, int64_t count) {
    if (count == 0) return NF_OK;
    nf_close_pair *kept = nf_found_extend(found, 0, count);
    if (!kept) return NF_ERROR_MEMORY;
    return nf_copy(found->context, NF_CPU, kept, NF_CUDA, pairs, count * (int64_t)sizeof *pairs);
}

int64_t nf_found_count(const nf_found_pairs *found) {
    int64_t count = found->filled;
    for (int worker = 0; worker < nf_thread_count(found->context); worker++)
        count += found->chains[worker].last ? found->chains[worker].last->count : 0;
    return count;
}

nf_status nf_found_refuse(const nf_found_pairs *found, const char *qualifier, double count) {
    return nf_fail(
        found->context, NF_ERROR_MEMORY,
        "%s %.0f pairs lie within {max_distance}, and only %.0f fit %s; lower it, or use "
        "neighbors",
        qualifier, count, found->most,
        found->is_limited ? "under the memory limit" : "in the memory that is free");
}

nf_pair_chunk *nf_found_grow(nf_found_pairs *found, int worker, int64_t least) {
    enum { SMALLEST = 256, LARGEST = 1 << 19 };
    nf_pair_chain *own = &found->chains[worker];
    const int64_t filled =
        __atomic_add_fetch(&found->filled, own->last ? own->last->count : 0, __ATOMIC_RELAXED);
    if ((double)(filled + least) > found->most) {
        (void)nf_found_refuse(found, "at least", (double)(filled + least));
        return NULL;
    }
    const double share = fmin((double)filled, found->most / 4) / nf_thread_count(found->context);
    const int64_t room = nf_max(least, (int64_t)fmax(SMALLEST, fmin(share, LARGEST)));
    nf_pair_chunk *chunk = nf_host_block(sizeof *chunk + (size_t)room * sizeof(nf_close_pair));
    if (!chunk) {
        nf_record_failure(found->context, NF_ERROR_MEMORY, "out of memory for the pairs");
        return NULL;
    }
    *chunk = (nf_pair_chunk){NULL, 0, room};
    *(own->last ? &own->last->next : &own->first) = chunk;
    own->last = chunk;
    return chunk;
}

/* ---- Sorting: by a count of the first indices, and then within each row ---- */

enum { PAIRS_PER_TASK = 1 << 14 };

typedef struct sorting {
    nf_array first, second, distances;
    const nf_pair_chunk **chunks;
    int64_t chunk_count, rows;
    int64_t *ends; /* of each row */
    nf_ranked *scratch;
    int64_t longest;
} sorting;

static nf_status list_chunks(const nf_found_pairs *found, sorting *job) {
    for (int pass = 0; pass < 2; pass++) {
        if (pass == 1)
            NF_TRY(nf_alloc(found->context, NF_CPU, job->chunk_count, sizeof(void *),
                            "sorting the pairs", &job->chunks));
        job->chunk_count = 0;
        for (int worker = 0; worker < nf_thread_count(found->context); worker++)
            for (const nf_pair_chunk *chunk = found->chains[worker].first; chunk;
                 chunk = chunk->next, job->chunk_count++)
                if (pass == 1) job->chunks[job->chunk_count] = chunk;
    }
    return NF_OK;
}

/* Adds a run of pairs of one row to its end, and returns the old end. `*end` gets the run's. */
static int64_t claim_run(const sorting *job, const nf_pair_chunk *chunk, int64_t first,
                         int64_t *end) {
    const uint32_t row = chunk->pairs[first].first;
    for (*end = first + 1; *end < chunk->count && chunk->pairs[*end].first == row;) ++*end;
    return __atomic_fetch_add(&job->ends[row], *end - first, __ATOMIC_RELAXED);
}

static nf_status count_chunk(void *argument, int64_t task, int worker) {
    (void)worker;
    const sorting *job = argument;
    for (int64_t at = 0; at < job->chunks[task]->count;) claim_run(job, job->chunks[task], at, &at);
    return NF_OK;
}

static nf_status deal_chunk(void *argument, int64_t task, int worker) {
    (void)worker;
    const sorting *job = argument;
    const nf_pair_chunk *chunk = job->chunks[task];
    for (int64_t at = 0, end; at < chunk->count;)
        for (int64_t place = claim_run(job, chunk, at, &end); at < end; at++, place++) {
            ((int64_t *)job->second.data)[place] = chunk->pairs[at].second;
            nf_set_real(job->distances.data, (nf_dtype)job->distances.dtype, place,
                        chunk->pairs[at].distance);
        }
    return NF_OK;
}

static nf_status deal_to_rows(const nf_found_pairs *found, sorting *job) {
    nf_context *context = found->context;
    NF_TRY(list_chunks(found, job));
    NF_TRY(nf_alloc_zeros(context, job->rows, sizeof *job->ends, "sorting the pairs", &job->ends));
    const int workers =
        nf_workers_for(context, job->chunk_count, 5e-9 * (double)job->second.shape[0]);
    NF_TRY(nf_parallel_for(context, workers, job->chunk_count, count_chunk, job));
    for (int64_t row = 0, start = 0; row < job->rows; row++) {
        const int64_t count = job->ends[row];
        job->longest = nf_max(job->longest, count);
        job->ends[row] = start;
        start += count;
    }
    return nf_parallel_for(context, workers, job->chunk_count, deal_chunk, job);
}

/* The ranked records hold the second index as the key, and the distance's bits beside it. */
static void sort_row(const sorting *job, int64_t start, int64_t count, nf_ranked *items) {
    const nf_dtype dtype = (nf_dtype)job->distances.dtype;
    int64_t *second = (int64_t *)job->second.data + start, rising = 1;
    while (rising < count && second[rising - 1] < second[rising]) rising++;
    if (rising >= count) return;
    for (int64_t at = 0; at < count; at++) {
        const double distance = nf_get_real(job->distances.data, dtype, start + at);
        items[at].distance = (double)second[at];
        memcpy(&items[at].index, &distance, sizeof distance);
    }
    nf_sort_ranked(items, count);
    for (int64_t at = 0; at < count; at++) {
        double distance;
        memcpy(&distance, &items[at].index, sizeof distance);
        second[at] = (int64_t)items[at].distance;
        nf_set_real(job->distances.data, dtype, start + at, distance);
    }
}

/* A task takes the rows that end within its share of the pairs. */
static nf_status sort_rows(void *argument, int64_t task, int worker) {
    const sorting *job = argument;
    int64_t row = 0;
    for (int64_t span = job->rows; span > 1; span -= span / 2)
        row += job->ends[row + span / 2 - 1] <= task * PAIRS_PER_TASK ? span / 2 : 0;
    for (; row < job->rows && job->ends[row] <= (task + 1) * PAIRS_PER_TASK; row++) {
        const int64_t start = row > 0 ? job->ends[row - 1] : 0;
        for (int64_t at = start; at < job->ends[row]; at++) ((int64_t *)job->first.data)[at] = row;
        sort_row(job, start, job->ends[row] - start, job->scratch + worker * job->longest);
    }
    return NF_OK;
}

static nf_status add_part(nf_context *context, nf_result *result, const char *name,
                          nf_array *part) {
    part->data = nf_host_block((size_t)nf_max(1, part->shape[0]) * nf_dtype_size(part->dtype));
    if (!part->data) return nf_fail(context, NF_ERROR_MEMORY, "out of memory for the pairs");
    return nf_result_adopt_array(context, result, name, *part, free, part->data);
}

nf_status nf_found_sort(nf_found_pairs *found, int64_t rows, nf_dtype dtype, nf_result *result) {
    nf_context *context = found->context;
    const int64_t count = nf_found_count(found);
    if ((double)count > found->most) return nf_found_refuse(found, "as many as", (double)count);
    sorting job = {nf_array_1d(NULL, NF_INT64, count), nf_array_1d(NULL, NF_INT64, count),
                   nf_array_1d(NULL, dtype, count), .rows = rows};
    NF_TRY(add_part(context, result, "second", &job.second));
    NF_TRY(add_part(context, result, "distances", &job.distances));
    NF_TRY(deal_to_rows(found, &job));
    nf_found_free(found);

    NF_TRY(add_part(context, result, "first", &job.first));
    const int64_t tasks = nf_ceil_div(count, PAIRS_PER_TASK);
    const int workers =
        nf_workers_with_room(context, nf_workers_for(context, tasks, 10e-9 * (double)count),
                             (double)job.longest * sizeof(nf_ranked));
    NF_TRY(nf_alloc(context, NF_CPU, workers * job.longest, sizeof(nf_ranked), "sorting the pairs",
                    &job.scratch));
    return nf_parallel_for(context, workers, tasks, sort_rows, &job);
}
