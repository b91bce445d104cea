#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/context.h"

void nf_record_failure(nf_context *context, nf_status status, const char *format, ...) {
    int none = NF_OK;
    if (!__atomic_compare_exchange_n(&context->failure, &none, (int)status, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE))
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context->error, sizeof context->error, format, arguments);
    va_end(arguments);
}

void nf_warn(nf_context *context, const char *format, ...) {
    size_t used = strlen(context->warning);
    if (used + 2 >= sizeof context->warning) return;
    if (used > 0) context->warning[used++] = '\n';
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context->warning + used, sizeof context->warning - used, format, arguments);
    va_end(arguments);
}

nf_status nf_read_options(nf_context *context, const char *name, const void *given,
                          size_t first_size, void *options) {
    enum { LARGEST_PLAUSIBLE = 4096 };
    if (!given) return NF_OK;
    uint64_t theirs, ours;
    memcpy(&theirs, given, sizeof theirs);
    memcpy(&ours, options, sizeof ours);
    if (theirs < first_size || theirs > LARGEST_PLAUSIBLE)
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s has struct_size %" PRIu64 "; start it from its INIT macro", name,
                       theirs);
    for (uint64_t at = ours; at < theirs; at++)
        if (((const char *)given)[at] != 0)
            return nf_fail(context, NF_ERROR_VALUE, "%s sets an option newer than nearfar %s", name,
                           NF_VERSION);
    memcpy(options, given, theirs < ours ? theirs : ours);
    memcpy(options, &ours, sizeof ours);
    return NF_OK;
}
