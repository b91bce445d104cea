/* Delivering a measured block, to a matrix or to lists of neighbours. Either way it is cut into
 * lines: the distances from one series to a run of others. Only one task has lines of a series. */
#include "core/memory.h"
#include "core/threads.h"
#include "engines/topk/topk.h"

/* A task takes the series of one cache line of a mirrored block. */
enum { MOST_SERIES_PER_TASK = 16, LONGEST_LINE = 1 << 11 };

typedef struct line {
    int64_t index; /* of the series */
    const nf_series_set *others;
    int64_t first, count; /* positions among those */
    const void *distances;
} line;

typedef struct delivery {
    const nf_pair_block *block;
    const nf_pair_matrix *matrix; /* or else: */
    const nf_topk_lists *nearest;
    bool by_columns;
    bool rows_in_place; /* the block lies within the matrix */
    int64_t series_per_task, row_tasks;
    int64_t turned_bytes, batch_size, scratch_bytes;
    char *scratch; /* for each worker: columns turned into lines, then a batch */
} delivery;

static void place_line(const delivery *job, line from) {
    const nf_pair_matrix *matrix = job->matrix;
    const nf_dtype dtype = job->block->rows.dtype;
    const size_t size = nf_real_size(dtype);
    if (!from.others->slots) {
        const int64_t other = from.others->first_index + from.first;
        memcpy((char *)matrix->distances +
                   (size_t)nf_pair_matrix_at(matrix, from.index, other) * size,
               from.distances, (size_t)from.count * size);
        return;
    }
    const nf_slot *slots = from.others->slots + from.first;
    /* Where index 0 would lie, in the series' own row. */
    const int64_t origin = nf_pair_matrix_at(matrix, from.index, from.index + 1) - (from.index + 1);
    const int64_t least = matrix->condensed ? from.index + 1 : 0;
    for (int64_t at = 0; at < from.count; at++) {
        if (slots[at].index < least) continue;
        if (dtype == NF_FLOAT32)
            ((float *)matrix->distances)[origin + slots[at].index] =
                ((const float *)from.distances)[at];
        else
            ((double *)matrix->distances)[origin + slots[at].index] =
                ((const double *)from.distances)[at];
    }
}

static void merge_line(const delivery *job, int worker, line from) {
    const nf_dtype dtype = job->block->rows.dtype;
    void *batch = job->scratch + worker * job->scratch_bytes + job->turned_bytes;
    nf_topk list = {job->nearest, batch, .batch_size = job->batch_size};
    nf_topk_begin(&list, from.index);
    for (int64_t first = 0; first < from.count; first += NF_SCAN_WIDTH) {
        const int64_t end = nf_min(first + NF_SCAN_WIDTH, from.count);
        if (end - first == NF_SCAN_WIDTH &&
            !nf_any_within(from.distances, dtype, first, list.kth.distance))
            continue;
        for (int64_t at = first; at < end; at++) {
            const double distance = nf_get_real(from.distances, dtype, at);
            if (distance > list.kth.distance) continue;
            nf_topk_offer(&list,
                          (nf_ranked){distance, nf_set_slot(from.others, from.first + at).index});
        }
    }
    nf_topk_merge(&list);
}

static void deliver_line(const delivery *job, int worker, line from) {
    if (from.count == 0) return;
    if (job->matrix)
        place_line(job, from);
    else
        merge_line(job, worker, from);
}

static int64_t pitch_of(const delivery *job) {
    return job->rows_in_place ? job->matrix->columns : job->block->columns.count;
}

static void deliver_rows(const delivery *job, int worker, int64_t first, int64_t end) {
    const nf_pair_block *block = job->block;
    const nf_dtype dtype = block->rows.dtype;
    const int64_t pitch = pitch_of(job);
    for (int64_t row = first; row < end; row++) {
        const int64_t index = nf_set_slot(&block->rows, row).index;
        const int64_t column = block->upper ? row + 1 : 0;
        const char *distances =
            (const char *)block->distances + (size_t)(row * pitch + column) * nf_real_size(dtype);
        if (!job->rows_in_place)
            deliver_line(job, worker,
                         (line){index, &block->columns, column, pitch - column, distances});
        if (block->upper && job->matrix && !job->matrix->condensed)
            nf_set_real(job->matrix->distances, dtype, nf_pair_matrix_at(job->matrix, index, index),
                        0);
    }
}

/* Copies `rows` rows of `count` columns to as many lines, `line_pitch` items apart. */
static inline void turn(const char *from, int64_t pitch, int64_t rows, int64_t count, char *to,
                        int64_t line_pitch, int64_t size) {
    enum { RUN = 4, AHEAD = 16 };
    int64_t row = 0;
    for (; row + RUN <= rows; row += RUN) {
        for (int64_t ahead = row + AHEAD; ahead < nf_min(rows, row + AHEAD + RUN); ahead++) {
            __builtin_prefetch(from + ahead * pitch * size);
            __builtin_prefetch(from + (ahead * pitch + count - 1) * size);
        }
        for (int64_t at = 0; at < count; at++)
            for (int64_t step = row; step < row + RUN; step++)
                memcpy(to + (at * line_pitch + step) * size, from + (step * pitch + at) * size,
                       (size_t)size);
    }
    for (; row < rows; row++)
        for (int64_t at = 0; at < count; at++)
            memcpy(to + (at * line_pitch + row) * size, from + (row * pitch + at) * size,
                   (size_t)size);
}

static void deliver_columns(const delivery *job, int worker, int64_t first, int64_t end) {
    const nf_pair_block *block = job->block;
    const int64_t size = (int64_t)nf_real_size(block->rows.dtype), pitch = pitch_of(job);
    const int64_t line_pitch = job->turned_bytes / job->series_per_task / size;
    const int64_t all_rows = block->upper ? end - 1 : block->rows.count;
    char *lines = job->scratch + worker * job->scratch_bytes;
    for (int64_t row = 0; row < all_rows; row += line_pitch) {
        const int64_t rows = nf_min(line_pitch, all_rows - row);
        const char *from = (const char *)block->distances + (row * pitch + first) * size;
        if (size == sizeof(float))
            turn(from, pitch, rows, end - first, lines, line_pitch, sizeof(float));
        else
            turn(from, pitch, rows, end - first, lines, line_pitch, sizeof(double));
        for (int64_t column = first; column < end; column++) {
            const int64_t count = block->upper ? nf_max(0, nf_min(rows, column - row)) : rows;
            deliver_line(job, worker,
                         (line){nf_set_slot(&block->columns, column).index, &block->rows, row,
                                count, lines + (column - first) * line_pitch * size});
        }
    }
}

static nf_status deliver_some(void *argument, int64_t task, int worker) {
    const delivery *job = argument;
    const nf_pair_block *block = job->block;
    const bool rows = task < job->row_tasks;
    const int64_t first = (rows ? task : task - job->row_tasks) * job->series_per_task;
    const int64_t end =
        nf_min(first + job->series_per_task, rows ? block->rows.count : block->columns.count);
    if (rows) deliver_rows(job, worker, first, end);
    if (job->by_columns && (block->upper || !rows)) deliver_columns(job, worker, first, end);
    return NF_OK;
}

static void size_scratch(nf_context *context, delivery *job, int *workers) {
    const nf_pair_block *block = job->block;
    const int64_t size = (int64_t)nf_real_size(block->rows.dtype);
    /* An odd number of cache lines keeps the lines out of each other's sets. */
    int64_t cache_lines = nf_ceil_div(nf_min(block->rows.count, LONGEST_LINE) * size, NF_ALIGNMENT);
    for (;;) {
        job->turned_bytes =
            job->by_columns ? job->series_per_task * (cache_lines | 1) * NF_ALIGNMENT : 0;
        job->scratch_bytes = nf_round_up(
            job->turned_bytes + job->batch_size * (int64_t)sizeof(nf_ranked), NF_ALIGNMENT);
        if (nf_memory_fits(context, NF_CPU, (double)(*workers * job->scratch_bytes))) return;
        if (cache_lines > 1)
            cache_lines /= 2;
        else if (*workers > 1)
            *workers /= 2;
        else if (job->series_per_task > 1)
            job->series_per_task /= 2;
        else
            return;
    }
}

static nf_status deliver(nf_context *context, delivery *job, double seconds_per_pair) {
    enum { LEAST_PAIRS_PER_TASK = 4096 };
    const nf_pair_block *block = job->block;
    const int64_t rows = block->rows.count, columns = block->columns.count;
    job->series_per_task =
        job->by_columns ? MOST_SERIES_PER_TASK : nf_ceil_div(LEAST_PAIRS_PER_TASK, columns);
    const double seconds = seconds_per_pair * (double)(rows * columns) * (job->by_columns ? 3 : 1);
    int workers = nf_workers_for(context, nf_ceil_div(rows, job->series_per_task), seconds);
    if (job->nearest)
        job->batch_size =
            nf_topk_batch_size(context, job->nearest->k, nf_max(rows, columns), workers);

    const nf_scope scope = nf_scope_open(context);
    size_scratch(context, job, &workers);
    if (job->scratch_bytes > 0)
        NF_TRY(nf_alloc(context, NF_CPU, workers, (size_t)job->scratch_bytes, "lines of a block",
                        &job->scratch));
    job->row_tasks = nf_ceil_div(rows, job->series_per_task);
    const int64_t column_tasks =
        job->by_columns && !block->upper ? nf_ceil_div(columns, job->series_per_task) : 0;
    NF_TRY(nf_parallel_for(context, workers, job->row_tasks + column_tasks, deliver_some, job));
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status place(nf_context *context, const nf_pair_block *block,
                       const nf_pair_matrix *matrix) {
    /* In a condensed matrix a pair belongs to its lower index, which without slots is the row. */
    const bool by_columns = block->mirrored && (!matrix->condensed || block->rows.slots);
    delivery job = {.block = block, .matrix = matrix, .by_columns = by_columns};
    return deliver(context, &job, 1e-9);
}

nf_status nf_mirror_block(nf_context *context, const nf_pair_block *block,
                          const nf_pair_matrix *matrix) {
    delivery job = {.block = block, .matrix = matrix, .by_columns = true, .rows_in_place = true};
    return deliver(context, &job, 1e-9);
}

static nf_status merge(nf_context *context, const nf_pair_block *block,
                       const nf_topk_lists *nearest) {
    delivery job = {.block = block, .nearest = nearest, .by_columns = block->mirrored};
    const double share_kept = fmin(1, 4 * (double)nearest->k / (double)block->columns.count);
    return deliver(context, &job, 0.5e-9 + 30e-9 * share_kept);
}

const nf_topk_ops nf_topk_cpu_ops = {place, merge};
