#include "core/texts.h"

#include <string.h>

#include "core/threads.h"

enum { MOST_PIECES = 64, LEAST_PIECE = 1 << 18 };

typedef struct finding {
    const char *starts[MOST_PIECES + 1]; /* each at the start of a string */
    int64_t firsts[MOST_PIECES + 1];
    const char **items;
    int64_t count;
} finding;

static nf_status count_piece(void *argument, int64_t piece, int worker) {
    (void)worker;
    finding *job = argument;
    int64_t count = 0;
    for (const char *at = job->starts[piece], *end = job->starts[piece + 1]; at < end; at++)
        count += *at == '\0';
    job->firsts[piece + 1] = count;
    return NF_OK;
}

static nf_status point_at_piece(void *argument, int64_t piece, int worker) {
    (void)worker;
    const finding *job = argument;
    const char *at = job->starts[piece];
    for (int64_t item = job->firsts[piece]; item < job->count && at < job->starts[piece + 1];
         at += strlen(at) + 1)
        job->items[item++] = at;
    return NF_OK;
}

nf_status nf_find_texts(nf_context *context, const char *chars, size_t size, int64_t count,
                        const char **items) {
    if (size == 0) return NF_OK;
    const int64_t pieces = nf_min(MOST_PIECES, 1 + (int64_t)size / LEAST_PIECE);
    finding job = {.starts = {chars}, .items = items, .count = count};
    for (int64_t piece = 1; piece <= pieces; piece++) {
        const char *last = chars + (int64_t)size * piece / pieces - 1;
        job.starts[piece] = last + strlen(last) + 1;
    }
    const int workers = nf_workers_for(context, pieces, 1e-9 * (double)size);
    NF_TRY(nf_parallel_for(context, workers, pieces - 1, count_piece, &job));
    for (int64_t piece = 1; piece < pieces; piece++) job.firsts[piece] += job.firsts[piece - 1];
    return nf_parallel_for(context, workers, pieces, point_at_piece, &job);
}

typedef struct widening {
    const char *const *texts;
    int64_t count, width, piece_rows;
    uint32_t *rows;
} widening;

static nf_status widen_piece(void *argument, int64_t piece, int worker) {
    (void)worker;
    const widening job = *(const widening *)argument;
    const int64_t end = nf_min(job.count, (piece + 1) * job.piece_rows);
    for (int64_t row = piece * job.piece_rows; row < end; row++) {
        uint32_t *to = job.rows + row * job.width;
        for (const char *from = job.texts[row]; *from; from++) *to++ = (uint8_t)*from;
    }
    return NF_OK;
}

static nf_status widen(nf_context *context, widening job) {
    const int64_t pieces = nf_ceil_div(job.count, job.piece_rows);
    const double seconds = 2e-9 * (double)job.count * (double)job.width;
    return nf_parallel_for(context, nf_workers_for(context, pieces, seconds), pieces, widen_piece,
                           &job);
}

nf_status nf_widen_texts(nf_context *context, const char *const *texts, int64_t count,
                         int64_t width, uint32_t *rows) {
    const int64_t piece_rows = nf_ceil_div(LEAST_PIECE, width);
    NF_RETURN_JOB(context, widen(context, (widening){texts, count, width, piece_rows, rows}));
}
