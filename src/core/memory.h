/* Working memory on either device. It belongs to the call, which frees whatever is left.
 * Calling thread only: give workers their scratch before a parallel loop. */
#ifndef NF_CORE_MEMORY_H
#define NF_CORE_MEMORY_H

#include "core/context.h"

NF_BEGIN_C

enum { NF_ALIGNMENT = 64 };

/* For runs that lie too far apart for the processor to fetch ahead by itself: asks for the `bytes`
 * that lie `ahead` of `from`, which may be past the end. */
static inline void nf_prefetch(const void *from, int64_t ahead, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += NF_ALIGNMENT)
        __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)(ahead + at)));
}

/* Sets the pointer at `address` to `count` uninitialised items of `size` bytes, aligned to
 * NF_ALIGNMENT. `what` names them in the error. */
nf_status nf_alloc(nf_context *context, nf_device device, int64_t count, size_t size,
                   const char *what, void *address);

/* The same on the host, filled with zeros. */
nf_status nf_alloc_zeros(nf_context *context, int64_t count, size_t size, const char *what,
                         void *address);

/* Aligned host memory that outlives the call, for free(); NULL when short. */
void *nf_host_block(size_t bytes);

/* Closing a scope frees what was allocated since it opened. */
typedef struct nf_allocation *nf_scope;
nf_scope nf_scope_open(const nf_context *context);
void nf_scope_close(nf_context *context, nf_scope scope);

/* Takes all memory on the device that computes away from a call that has failed. */
struct nf_allocation *nf_disown_memory(nf_context *context);
void nf_free_disowned(struct nf_allocation *memory, void (*free_data)(void *data));

/* Whether nf_alloc can be expected to grant `bytes` more. Cheap for small sizes. */
bool nf_memory_fits(nf_context *context, nf_device device, double bytes);

/* The host's side of a copy is finished on return; the GPU's is ordered on the call's stream. */
nf_status nf_copy(nf_context *context, nf_device to_device, void *to, nf_device from_device,
                  const void *from, int64_t bytes);

/* Sets `count` items of 4 or 8 bytes to the one at `item`. */
nf_status nf_fill(nf_context *context, nf_device device, void *to, int64_t count, const void *item,
                  size_t size);

/* A size for people, such as "19.6 GB". */
typedef struct nf_size_text {
    char text[32];
} nf_size_text;
nf_size_text nf_format_size(double bytes);

/* Fails as nf_require_memory does, from inside a call. */
nf_status nf_check_host_memory(nf_context *context, double bytes, const char *what);

NF_END_C

#endif
