#include "core/progress.h"

#include <math.h>
#include <time.h>

static const double CALLBACK_INTERVAL = 0.05;

double nf_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void nf_progress_reset(nf_context *context) {
    context->progress = (nf_progress){.unit = "", .span.scale = 1};
    if (context->callback) context->progress.due = nf_now() + CALLBACK_INTERVAL;
}

void nf_progress_start(nf_context *context, const char *unit, double total) {
    nf_progress *progress = &context->progress;
    if (progress->span.is_nested) {
        progress->span.origin = progress->done;
        progress->span.scale = total > 0 ? fmax(0, progress->span.end - progress->done) / total : 0;
    } else {
        *progress = (nf_progress){unit, 0, total, progress->due, progress->span};
    }
}

nf_progress_span nf_progress_enter(nf_context *context, double amount, double inner_total) {
    nf_progress *progress = &context->progress;
    const nf_progress_span outer = progress->span;
    progress->span =
        (nf_progress_span){.end = progress->done + amount * outer.scale, .is_nested = true};
    nf_progress_start(context, NULL, inner_total);
    return outer;
}

nf_status nf_progress_leave(nf_context *context, nf_progress_span outer) {
    context->progress.done = context->progress.span.end;
    context->progress.span = outer;
    return nf_progress_add(context, 0, 0);
}

static double add_atomically(double *sum, double amount) {
    double before, after;
    __atomic_load(sum, &before, __ATOMIC_RELAXED);
    do {
        after = before + amount;
    } while (amount != 0 && !__atomic_compare_exchange(sum, &before, &after, true, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED));
    return after;
}

nf_status nf_progress_add(nf_context *context, int worker, double amount) {
    const nf_status failure = (nf_status)__atomic_load_n(&context->failure, __ATOMIC_ACQUIRE);
    if (failure != NF_OK || !context->callback) return failure;
    const nf_progress_span *span = &context->progress.span;
    double done = add_atomically(&context->progress.done, amount * span->scale);
    if (worker != 0 || nf_now() < context->progress.due) return NF_OK;

    const double total = context->progress.total;
    if (span->is_nested && done > span->end) done = span->end;
    if (total > 0 && done > total) done = total;
    if (context->callback(context->callback_user, context->progress.unit, done, total))
        return nf_fail(context, NF_CANCELLED, "cancelled");
    context->progress.due = nf_now() + CALLBACK_INTERVAL;
    return NF_OK;
}

nf_status nf_progress_reach(nf_context *context, double done) {
    done = context->progress.span.origin + done * context->progress.span.scale;
    if (done > context->progress.done) context->progress.done = done;
    return nf_progress_add(context, 0, 0);
}
