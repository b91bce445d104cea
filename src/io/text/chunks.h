/* Cutting delimited text into chunks of whole rows, for threads to read. */
#ifndef NF_IO_TEXT_CHUNKS_H
#define NF_IO_TEXT_CHUNKS_H

#include "io/text/lines.h"

typedef struct nf_chunk {
    const char *begin, *end;
    int64_t lines; /* at least as many as its rows */
    bool odd_quotes, is_text;
} nf_chunk;

/* `chunks` comes from nf_alloc. It fails if they are not UTF-8. */
nf_status nf_cut_chunks(nf_context *context, const nf_input *input, const char *begin,
                        const char *end, nf_chunk **chunks, int64_t *count);

#endif
