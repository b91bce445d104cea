#include "io/bytes.h"

#include <sys/mman.h>
#include <unistd.h>

#include "core/texts.h"

/* Filling small pages takes a fifth of the time of reading numbers. */
static void prefer_huge_pages(char *data, size_t size) {
    enum { WORTH_IT = 4 << 20 };
    if (size < WORTH_IT) return;
    const size_t before = (uintptr_t)data % (uintptr_t)sysconf(_SC_PAGESIZE);
    (void)madvise(data - before, before + size, MADV_HUGEPAGE);
}

nf_status nf_bytes_reserve(nf_context *context, nf_bytes *bytes, double more) {
    const double needed = (double)bytes->size + more;
    if (bytes->data && needed <= (double)bytes->capacity) return NF_OK;
    const double capacity = fmax(fmax(needed, 256), 1.5 * (double)bytes->capacity);
    NF_TRY(nf_check_host_memory(context, capacity - (double)bytes->size, "the data being read"));
    char *grown = capacity < 0x1p52 ? realloc(bytes->data, (size_t)capacity) : NULL;
    if (!grown)
        return nf_fail(context, NF_ERROR_MEMORY, "%s of memory is needed for the data being read",
                       nf_format_size(capacity).text);
    if (!bytes->data) prefer_huge_pages(grown, (size_t)capacity);
    bytes->data = grown;
    bytes->capacity = (size_t)capacity;
    return NF_OK;
}

void nf_bytes_shrink(nf_bytes *bytes, size_t size) {
    bytes->size = size;
    char *smaller = size > 0 && size < bytes->capacity ? realloc(bytes->data, size) : NULL;
    if (!smaller) return;
    bytes->data = smaller;
    bytes->capacity = size;
}

void nf_bytes_free(nf_bytes *bytes) {
    if (bytes->mapped)
        (void)munmap(bytes->data, bytes->capacity);
    else
        free(bytes->data);
    *bytes = (nf_bytes){0};
}

void nf_bytes_move(nf_bytes *to, nf_bytes *from) {
    nf_bytes_free(to);
    *to = *from;
    *from = (nf_bytes){0};
}

void nf_bytes_done_with(const nf_bytes *bytes, const char *from, const char *to) {
    if (!bytes->mapped) return;
    /* One touch may map this much, so the neighbours of the range go too. */
    enum { HUGE_PAGE = 2 << 20 };
    const int64_t first = (from - bytes->data) / HUGE_PAGE * HUGE_PAGE;
    const int64_t end = nf_min(nf_round_up(to - bytes->data, HUGE_PAGE), (int64_t)bytes->size);
    (void)madvise(bytes->data + first, (size_t)(end - first), MADV_DONTNEED);
}

nf_status nf_texts_add(nf_context *context, nf_texts *texts, const char *text, size_t length) {
    nf_bytes *chars = &texts->chars;
    if (length >= chars->capacity - chars->size)
        NF_TRY(nf_bytes_reserve(context, chars, (double)length + 1));
    if (length > 0) memcpy(chars->data + chars->size, text, length);
    chars->data[chars->size + length] = '\0';
    chars->size += length + 1;
    texts->count++;
    return NF_OK;
}

nf_status nf_texts_add_string(nf_context *context, nf_texts *texts, const char *text) {
    return nf_texts_add(context, texts, text, strlen(text));
}

nf_status nf_texts_index(nf_context *context, const nf_texts *texts, const char ***items) {
    NF_TRY(nf_alloc(context, NF_CPU, texts->count, sizeof **items, "the names", items));
    return nf_find_texts(context, texts->chars.data, texts->chars.size, texts->count, *items);
}

void nf_texts_free(nf_texts *texts) {
    nf_bytes_free(&texts->chars);
    texts->count = 0;
}
