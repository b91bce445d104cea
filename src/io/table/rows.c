#include "io/table/rows.h"

#include "core/threads.h"

enum { BLOCK = 1 << 13 };

typedef struct pass {
    int64_t rows;
    int64_t *of_block;
    bool (*holds)(void *job, int64_t row);
    void *job;
    const char **cells;
    int64_t stride;
    char *chars;
} pass;

static int64_t blocks_of(const pass *own) {
    return nf_ceil_div(own->rows, BLOCK);
}

static int64_t end_of(const pass *own, int64_t block) {
    return nf_min(own->rows, (block + 1) * BLOCK);
}

static nf_status run(nf_context *context, pass *own, nf_task task) {
    const int workers = nf_workers_for(context, blocks_of(own), 10e-9 * (double)own->rows);
    return nf_parallel_for(context, workers, blocks_of(own), task, own);
}

static nf_status search_block(void *argument, int64_t block, int worker) {
    (void)worker;
    const pass *own = argument;
    int64_t row = block * BLOCK;
    while (row < end_of(own, block) && !own->holds(own->job, row)) row++;
    own->of_block[block] = row < end_of(own, block) ? row : own->rows;
    return NF_OK;
}

nf_status nf_find_row(nf_context *context, int64_t rows, bool (*holds)(void *job, int64_t row),
                      void *job, int64_t *found) {
    pass own = {rows, .holds = holds, .job = job};
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, NF_CPU, blocks_of(&own), sizeof(int64_t), "the rows", &own.of_block));
    NF_TRY(run(context, &own, search_block));
    *found = rows;
    for (int64_t block = 0; block < blocks_of(&own); block++)
        *found = nf_min(*found, own.of_block[block]);
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status measure_block(void *argument, int64_t block, int worker) {
    (void)worker;
    const pass *own = argument;
    size_t size = 0;
    for (int64_t row = block * BLOCK; row < end_of(own, block); row++)
        size += strlen(own->cells[row * own->stride]) + 1;
    own->of_block[block] = (int64_t)size;
    return NF_OK;
}

static nf_status copy_block(void *argument, int64_t block, int worker) {
    (void)worker;
    const pass *own = argument;
    char *to = own->chars + (block > 0 ? own->of_block[block - 1] : 0);
    for (int64_t row = block * BLOCK; row < end_of(own, block); row++)
        to = stpcpy(to, own->cells[row * own->stride]) + 1;
    return NF_OK;
}

nf_status nf_append_cells(nf_context *context, const char **cells, int64_t stride, int64_t rows,
                          nf_texts *to) {
    pass own = {rows, .cells = cells, .stride = stride};
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc(context, NF_CPU, blocks_of(&own), sizeof(int64_t), "the rows", &own.of_block));
    NF_TRY(run(context, &own, measure_block));
    int64_t size = 0;
    for (int64_t block = 0; block < blocks_of(&own); block++)
        own.of_block[block] = size += own.of_block[block];
    NF_TRY(nf_bytes_reserve(context, &to->chars, (double)size));
    own.chars = to->chars.data + to->chars.size;
    NF_TRY(run(context, &own, copy_block));
    to->chars.size += (size_t)size;
    to->count += rows;
    nf_scope_close(context, scope);
    return NF_OK;
}
