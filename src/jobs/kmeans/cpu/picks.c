/* Picking rows for k-means++ on the CPU: a sample by potential, and given ones. */
#include "core/memory.h"
#include "core/threads.h"
#include "jobs/kmeans/cpu/state.h"

enum { WORD_ROWS = 64, TASK_WORDS = 256 };

typedef struct marking {
    const nf_kmeans_job *job;
    const nf_rows *rows;
    nf_sampling rule;
    uint64_t *marks; /* a bit a row */
} marking;

static nf_status mark_rows(void *argument, int64_t task, int worker) {
    (void)worker;
    const marking pass = *(const marking *)argument;
    const int64_t end = nf_min(pass.rows->count, (task + 1) * TASK_WORDS * WORD_ROWS);
    for (int64_t first = task * TASK_WORDS * WORD_ROWS; first < end; first += WORD_ROWS) {
        uint64_t word = 0;
        for (int64_t at = nf_min(end, first + WORD_ROWS) - 1; at >= first; at--)
            word = word << 1 |
                   nf_is_sampled(&pass.rule, nf_row_to_sample(pass.job, pass.rows, &pass.rule, at));
        pass.marks[first / WORD_ROWS] = word;
    }
    return NF_OK;
}

nf_status nf_cpu_sample(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                        const nf_sampling *rule, nf_row_sample *sample) {
    const int64_t words = nf_ceil_div(rows->count, WORD_ROWS),
                  tasks = nf_ceil_div(words, TASK_WORDS);
    const nf_scope scope = nf_scope_open(context);
    marking pass = {job, rows, *rule, NULL};
    NF_TRY(nf_alloc(context, NF_CPU, words, sizeof *pass.marks, "the start", &pass.marks));
    NF_TRY(nf_parallel_for(context,
                           nf_workers_for(context, tasks, nf_seconds_to_read((double)rows->count)),
                           tasks, mark_rows, &pass));
    for (int64_t word = 0; word < words; word++) {
        for (uint64_t left = pass.marks[word]; left && sample->count < sample->room;
             left &= left - 1) {
            const int64_t at = word * WORD_ROWS + __builtin_ctzll(left);
            sample->rows[sample->count++] = nf_row_to_sample(job, rows, rule, at);
        }
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_cpu_gather(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                        const int64_t *picks, int64_t count, double *to) {
    (void)context;
    const nf_dtype dtype = job->dtype;
    for (int64_t at = 0, d = job->d; at < count; at++) {
        const void *values = nf_row_values(job, rows, picks[at] - rows->first);
        for (int64_t column = 0; column < d; column++)
            to[at * d + column] = nf_get_real(values, dtype, column);
    }
    return NF_OK;
}
