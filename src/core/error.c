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
