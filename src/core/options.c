/* The structs that pass between the caller and the library, which may be of different releases. */
#include <inttypes.h>
#include <string.h>

#include "core/context.h"

static uint64_t size_of(const void *sized) {
    uint64_t size;
    memcpy(&size, sized, sizeof size);
    return size;
}

nf_status nf_check_struct(nf_context *context, const char *name, const void *given,
                          size_t first_size) {
    enum { LARGEST_PLAUSIBLE = 4096 };
    if (!given || (size_of(given) >= first_size && size_of(given) <= LARGEST_PLAUSIBLE))
        return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s has struct_size %" PRIu64 "; start it from its INIT macro", name,
                   size_of(given));
}

void nf_copy_struct(void *to, const void *from) {
    if (!to) return;
    const uint64_t own = size_of(to);
    memcpy(to, from, own < size_of(from) ? own : size_of(from));
    memcpy(to, &own, sizeof own);
}

nf_status nf_read_options(nf_context *context, const char *name, const void *given,
                          size_t first_size, void *options) {
    if (!given) return NF_OK;
    NF_TRY(nf_check_struct(context, name, given, first_size));
    for (uint64_t at = size_of(options); at < size_of(given); at++)
        if (((const char *)given)[at] != 0)
            return nf_fail(context, NF_ERROR_VALUE, "%s sets an option newer than nearfar %s", name,
                           NF_VERSION);
    nf_copy_struct(options, given);
    return NF_OK;
}

nf_status nf_check_least(nf_context *context, const char *name, int64_t value, int64_t least) {
    if (value >= least) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "%s must be %" PRId64 " or more, not %" PRId64, name,
                   least, value);
}
