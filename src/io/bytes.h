/* Growing buffers and lists of texts. Unlike nf_alloc's, any thread may grow one, and it may
 * outlive the call, so its holder frees it. A zeroed struct is empty. */
#ifndef NF_IO_BYTES_H
#define NF_IO_BYTES_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/progress.h"
#include "nearfar/files.h"

/* These keep a faulty file from taking all memory. docs/files.md states them. */
enum {
    NF_LONGEST_LINE = 256 * 1000 * 1000,
    NF_MOST_COLUMNS = 1 << 24,
    /* gzip that is held whole may unpack to this much, and this many times its own size. */
    NF_FREE_UNPACKED = 256 * 1000 * 1000,
    NF_MOST_EXPANSION = 100,
    /* Short and sparse rows are filled up: to this many cells, and this many for each byte. */
    NF_FREE_CELLS = 1 << 24,
    NF_MOST_CELLS_PER_BYTE = 100
};

typedef struct nf_bytes {
    char *data;
    size_t size, capacity;
    bool mapped; /* a private mapping of a file, which cannot grow */
} nf_bytes;

/* Makes room for `more` bytes after `size`. */
nf_status nf_bytes_reserve(nf_context *context, nf_bytes *bytes, double more);

static inline nf_status nf_bytes_append(nf_context *context, nf_bytes *bytes, const void *from,
                                        size_t size) {
    if (size == 0) return NF_OK;
    if (!bytes->data || size > bytes->capacity - bytes->size)
        NF_TRY(nf_bytes_reserve(context, bytes, (double)size));
    memcpy(bytes->data + bytes->size, from, size);
    bytes->size += size;
    return NF_OK;
}

static inline nf_status nf_bytes_append_int64(nf_context *context, nf_bytes *bytes, int64_t value) {
    return nf_bytes_append(context, bytes, &value, sizeof value);
}

void nf_bytes_shrink(nf_bytes *bytes, size_t size);
void nf_bytes_free(nf_bytes *bytes);

/* Frees `to`, gives it what `from` held, and leaves `from` empty. */
void nf_bytes_move(nf_bytes *to, nf_bytes *from);

/* Lets the system drop the pages of a mapped file that have been read. They stay readable. */
void nf_bytes_done_with(const nf_bytes *bytes, const char *from, const char *to);

/* UTF-8 strings, one after another, each with its terminator. */
typedef struct nf_texts {
    nf_bytes chars;
    int64_t count;
} nf_texts;

nf_status nf_texts_add(nf_context *context, nf_texts *texts, const char *text, size_t length);
nf_status nf_texts_add_string(nf_context *context, nf_texts *texts, const char *text);

/* Pointers to the strings, from nf_alloc. They hold until `texts` grows. */
nf_status nf_texts_index(nf_context *context, const nf_texts *texts, const char ***items);
void nf_texts_free(nf_texts *texts);

enum { NF_POLL_TURNS = 1 << 16 };

/* Lets a cancel end a long loop: call it in each turn. Calling thread only. */
static inline nf_status nf_poll(nf_context *context, int64_t turn) {
    return turn % NF_POLL_TURNS == NF_POLL_TURNS - 1 ? nf_progress_add(context, 0, 0) : NF_OK;
}

#endif
