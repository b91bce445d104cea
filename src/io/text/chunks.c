#include "io/text/lines.h"

#include "core/threads.h"
#include "io/text/encoding.h"

enum { SMALLEST_CHUNK = 64 << 10, LARGEST_CHUNK = 1 << 20, CHUNKS_WANTED = 64 };

typedef struct counting {
    nf_context *context;
    const nf_input *input;
    nf_chunk *chunks;
} counting;

static nf_status count_lines(void *argument, int64_t index, int worker) {
    /* Counters as narrow as the text let the compiler use whole vectors. */
    enum { BLOCK = 240 };
    const counting *job = argument;
    nf_chunk *chunk = &job->chunks[index];
    const uint8_t *text = (const uint8_t *)chunk->begin;
    const int64_t last = chunk->end - chunk->begin - 1;
    int64_t lines = 1;
    uint8_t quotes = text[last] == '"',
            top = (uint8_t)(text[last] - 1); /* as in nf_find_non_text */
    for (int64_t first = 0; first < last; first += BLOCK) {
        uint8_t ends = 0;
        for (int64_t at = first, end = nf_min(last, first + BLOCK); at < end; at++) {
            const bool lone_return = (text[at] == '\r') & (text[at + 1] != '\n');
            ends = (uint8_t)(ends + ((text[at] == '\n') | lone_return));
            quotes = (uint8_t)(quotes + (text[at] == '"'));
            top = (uint8_t)(text[at] - 1) > top ? (uint8_t)(text[at] - 1) : top;
        }
        lines += ends;
    }
    chunk->lines = lines;
    chunk->odd_quotes = quotes % 2;
    chunk->is_text = top < 127 || !nf_find_non_text(chunk->begin, chunk->end);
    nf_bytes_done_with(&job->input->bytes, chunk->begin, chunk->end);
    return nf_progress_add(job->context, worker, 0);
}

/* A chunk that ends inside quotes takes in the next. */
static int64_t join_quoted(nf_chunk *chunks, int64_t count) {
    int64_t kept = 0;
    for (int64_t at = 0; at < count; at++) {
        if (kept == 0 || !chunks[kept - 1].odd_quotes) {
            chunks[kept++] = chunks[at];
            continue;
        }
        nf_chunk *open = &chunks[kept - 1];
        open->end = chunks[at].end;
        open->lines += chunks[at].lines;
        open->odd_quotes = !chunks[at].odd_quotes;
    }
    return kept;
}

nf_status nf_cut_chunks(nf_context *context, const nf_input *input, const char *begin,
                        const char *end, nf_chunk **chunks, int64_t *count) {
    const double bytes = (double)(end - begin);
    const int64_t size =
        nf_max(SMALLEST_CHUNK, nf_min(LARGEST_CHUNK, (end - begin) / CHUNKS_WANTED));
    NF_TRY(
        nf_alloc(context, NF_CPU, (end - begin) / size + 1, sizeof **chunks, "the chunks", chunks));
    for (*count = 0; begin < end; ++*count) {
        const char *cut = nf_next_line(begin + nf_min(end - begin, size), end);
        (*chunks)[*count] = (nf_chunk){.begin = begin, .end = cut};
        nf_bytes_done_with(&input->bytes, begin, cut);
        begin = cut;
    }
    counting job = {context, input, *chunks};
    NF_TRY(nf_parallel_for(context, nf_workers_for(context, *count, bytes / 4e9), *count,
                           count_lines, &job));
    for (const nf_chunk *chunk = *chunks; chunk < *chunks + *count; chunk++)
        if (!chunk->is_text) NF_TRY(nf_check_text(context, input, chunk->begin, chunk->end));
    *count = join_quoted(*chunks, *count);
    return NF_OK;
}
