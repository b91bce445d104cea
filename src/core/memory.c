#include "core/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/cuda_module.h"
#include "core/limits.h"
#include "core/threads.h"

/* Asking the system what is free takes longer than a small job, so smaller sizes are presumed. */
static const double LARGE = 128e6;

typedef struct nf_allocation {
    struct nf_allocation *earlier;
    void *data;
    int64_t bytes;
    nf_device device;
} nf_allocation;

nf_size_text nf_format_size(double bytes) {
    static const char *const units[] = {"kB", "MB", "GB", "TB", "PB", "EB"};
    nf_size_text size;
    if (bytes < 1000) {
        (void)snprintf(size.text, sizeof size.text, "%.0f bytes", bytes);
        return size;
    }
    size_t unit = 0;
    for (bytes /= 1000; bytes >= 1000 && unit + 1 < NF_COUNT_OF(units); unit++) bytes /= 1000;
    /* Whole numbers keep the locale's decimal mark out of it. */
    const long long tenths = llround(fmin(bytes, 1e15) * 10);
    (void)snprintf(size.text, sizeof size.text, "%lld.%lld %s", tenths / 10, tenths % 10,
                   units[unit]);
    return size;
}

static double memory_free(nf_context *context, nf_device device) {
    return device == NF_CPU ? nf_host_memory_free("") : context->cuda->memory_free(context);
}

static double room_under_limit(const nf_context *context, nf_device device) {
    if (context->memory_limit == 0 || device != context->device) return INFINITY;
    return (double)(context->memory_limit - context->allocated[device]);
}

bool nf_memory_fits(nf_context *context, nf_device device, double bytes) {
    if (bytes > room_under_limit(context, device)) return false;
    return bytes < LARGE || bytes <= memory_free(context, device);
}

static nf_status fail_short(nf_context *context, nf_device device, double bytes, const char *what) {
    const double room = room_under_limit(context, device);
    return nf_fail(context, NF_ERROR_MEMORY, "%s of %s is needed for %s, and %s is %s",
                   nf_format_size(bytes).text, device == NF_CPU ? "memory" : "GPU memory", what,
                   nf_format_size(bytes > room ? room : memory_free(context, device)).text,
                   bytes > room ? "left under the memory limit" : "free");
}

nf_status nf_check_host_memory(nf_context *context, double bytes, const char *what) {
    if (bytes < LARGE) return NF_OK;
    const double room = nf_host_memory_free("");
    if (bytes <= room) return NF_OK;
    return nf_fail(context, NF_ERROR_MEMORY, "%s of memory is needed for %s, and %s is free",
                   nf_format_size(bytes).text, what, nf_format_size(room).text);
}

void *nf_host_block(size_t bytes) {
    enum { HUGE_PAGE = 2 << 20 };
    const bool huge = bytes >= 2 * (size_t)HUGE_PAGE;
    void *data;
    if (posix_memalign(&data, huge ? HUGE_PAGE : NF_ALIGNMENT, bytes) != 0) return NULL;
    if (huge) (void)madvise(data, bytes, MADV_HUGEPAGE);
    return data;
}

nf_status nf_alloc(nf_context *context, nf_device device, int64_t count, size_t size,
                   const char *what, void *address) {
    const double wanted = (double)count * (double)size;
    /* The GPU refuses what it cannot back; the host does not. */
    const bool fits = device == NF_CPU ? nf_memory_fits(context, device, wanted)
                                       : wanted <= room_under_limit(context, device);
    nf_allocation *record = fits && count >= 0 && wanted < 0x1p62 ? malloc(sizeof *record) : NULL;
    if (!record) return fail_short(context, device, wanted, what);

    const int64_t bytes = nf_max(1, count * (int64_t)size);
    void *data =
        device == NF_CPU ? nf_host_block((size_t)bytes) : context->cuda->alloc(context, bytes);
    if (!data) {
        free(record);
        return fail_short(context, device, wanted, what);
    }
    *record = (nf_allocation){context->allocations, data, bytes, device};
    context->allocations = record;
    context->allocated[device] += bytes;
    memcpy(address, &data, sizeof data);
    return NF_OK;
}

nf_status nf_alloc_zeros(nf_context *context, int64_t count, size_t size, const char *what,
                         void *address) {
    void *data = NULL;
    NF_TRY(nf_alloc(context, NF_CPU, count, size, what, &data));
    memset(data, 0, (size_t)count * size);
    memcpy(address, &data, sizeof data);
    return NF_OK;
}

nf_scope nf_scope_open(const nf_context *context) {
    return context->allocations;
}

void nf_scope_close(nf_context *context, nf_scope scope) {
    while (context->allocations && context->allocations != scope) {
        nf_allocation *record = context->allocations;
        context->allocations = record->earlier;
        context->allocated[record->device] -= record->bytes;
        if (record->device == NF_CPU)
            free(record->data);
        else
            context->cuda->release(context, record->data, record->bytes);
        free(record);
    }
}

nf_allocation *nf_disown_memory(nf_context *context) {
    nf_allocation *disowned = NULL;
    for (nf_allocation **link = &context->allocations, *record; (record = *link);) {
        if (record->device != context->device) {
            link = &record->earlier;
            continue;
        }
        *link = record->earlier;
        record->earlier = disowned;
        disowned = record;
    }
    context->allocated[context->device] = 0;
    return disowned;
}

void nf_free_disowned(nf_allocation *memory, void (*free_data)(void *data)) {
    while (memory) {
        nf_allocation *record = memory;
        memory = record->earlier;
        free_data(record->data);
        free(record);
    }
}

enum { COPY_PIECE = 256 << 10 };

typedef struct host_copy {
    char *to;
    const char *from;
    int64_t bytes;
} host_copy;

static nf_status copy_piece(void *job, int64_t piece, int worker) {
    (void)worker;
    const host_copy *copy = job;
    const int64_t at = piece * COPY_PIECE;
    memcpy(copy->to + at, copy->from + at, (size_t)nf_min(COPY_PIECE, copy->bytes - at));
    return NF_OK;
}

nf_status nf_copy(nf_context *context, nf_device to_device, void *to, nf_device from_device,
                  const void *from, int64_t bytes) {
    enum { SATURATING_WORKERS = 8 };
    if (bytes == 0) return NF_OK;
    if (to_device == NF_CUDA || from_device == NF_CUDA)
        return context->cuda->copy(context, to_device, to, from_device, from, bytes);
    host_copy copy = {to, from, bytes};
    const int64_t pieces = nf_ceil_div(bytes, COPY_PIECE);
    const int workers =
        nf_workers_for(context, nf_min(pieces, SATURATING_WORKERS), (double)bytes / 8e9);
    return nf_parallel_for(context, workers, pieces, copy_piece, &copy);
}

nf_status nf_fill(nf_context *context, nf_device device, void *to, int64_t count, const void *item,
                  size_t size) {
    if (count == 0) return NF_OK;
    if (device == NF_CUDA) return context->cuda->fill(context, to, count, item, size);
    if (size == 4)
        for (int64_t at = 0; at < count; at++) memcpy((char *)to + 4 * at, item, 4);
    else
        for (int64_t at = 0; at < count; at++) memcpy((char *)to + 8 * at, item, 8);
    return NF_OK;
}
