#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "checker.h"

trial trial_open(checker *run, backend *on, void (*print_case)(const trial *)) {
    static const int threads[] = {1, 2, 3, 7};
    require(on->context, nf_context_set_threads(on->context, RANDOM_OF(run, threads)));
    on->context->plan_for_large_job = one_in(run, 2);
    on->context->avoids_wgmma = one_in(run, 3);
    on->context->avoids_pools = one_in(run, 16);
    on->context->longest_launch = one_in(run, 6) ? 1e-8 : 2;
    on->context->spares_no_thread = one_in(run, 4);
    on->context->allows_underflow = true; /* the kernels must agree there too */
    on->context->adds_by_fma = one_in(run, 2);
    on->context->pruning = one_in(run, 3) ? NF_PRUNE_ALWAYS : NF_PRUNE_IF_FASTER;
    return (trial){run, on, print_case, run->gpu_memory ? nf_scope_open(run->gpu_memory) : NULL,
                   false};
}

void trial_close(const trial *it) {
    if (it->run->gpu_memory) nf_scope_close(it->run->gpu_memory, it->gpu_scope);
}

void count_check(const trial *it, bool ok) {
    it->on->passed += ok;
    it->on->failed += !ok;
}

bool fail(const trial *it, const char *format, ...) {
    enum { MOST_SHOWN = 20 };
    if (it->on->failed >= MOST_SHOWN) return false;
    const nf_context *context = it->on->context;
    printf("FAIL %s (%d threads, memory limit %" PRId64
           ", full GPU %d, no wgmma %d, launches of %g s, FMA %d, pruning %d): ",
           it->on->name, context->wanted_threads, context->memory_limit,
           context->plan_for_large_job, context->avoids_wgmma, context->longest_launch,
           context->adds_by_fma, (int)context->pruning);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    it->print_case(it);
    return false;
}

bool succeeded(const trial *it, const char *job, nf_status status) {
    if (status == NF_ERROR_MEMORY && it->may_run_short) return false;
    return status == NF_OK || fail(it, "%s: %s", job, nf_context_error(it->on->context));
}

bool same(const trial *it, const char *what, int64_t i, int64_t j, double got, double expected) {
    return (got == expected && !signbit(got) == !signbit(expected)) ||
           fail(it, "%s (%" PRId64 ", %" PRId64 ") is %.17g, not %.17g", what, i, j, got, expected);
}

bool intact(const trial *it, const char *what, const buffer *memory) {
    return buffer_fetch(it->run, memory) || fail(it, "%s: a guard zone was written", what);
}

nf_device random_place(const trial *it) {
    return it->on->device == NF_CUDA && one_in(it->run, 2) ? NF_CUDA : NF_CPU;
}

buffer open_output(const trial *it, nf_array *view) {
    const int64_t count = view->shape[0] * (view->ndim > 1 ? view->shape[1] : 1);
    const buffer memory =
        buffer_open(it->run, random_place(it), count * (int64_t)nf_dtype_size(view->dtype));
    view->data = memory.data;
    view->device = (int32_t)memory.device;
    return memory;
}
