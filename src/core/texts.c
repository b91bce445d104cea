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
