/* Reporting progress from inner loops, at a small cost. */
#ifndef NF_CORE_PACE_H
#define NF_CORE_PACE_H

#include "core/progress.h"

/* Work is counted in vectors of cells, times channels. */
typedef struct nf_pace {
    nf_context *context;
    int worker;
    int64_t work, reported_work;
    double progress; /* not yet reported */
} nf_pace;

static inline nf_status nf_pace_add(nf_pace *pace, int64_t work, double progress) {
    enum { WORK_PER_REPORT = 1 << 18 };
    pace->work += work;
    pace->progress += progress;
    if (pace->work - pace->reported_work < WORK_PER_REPORT) return NF_OK;
    progress = pace->progress;
    pace->reported_work = pace->work;
    pace->progress = 0;
    return nf_progress_add(pace->context, pace->worker, progress);
}

#endif
