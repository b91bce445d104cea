/* Which searches among points the GPU does in one read of the candidates (cuda/scan.cu). */
#ifndef NF_ENGINES_NEAREST_SCAN_H
#define NF_ENGINES_NEAREST_SCAN_H

#include "core/context.h"

enum { NF_MOST_SCANNED_K = 512 };

static inline bool nf_suits_scan(const nf_context *context, int64_t queries, int64_t candidates,
                                 int64_t d, int64_t k) {
    return queries <= 16 && d >= 16 && d <= 1 << 26 && k <= NF_MOST_SCANNED_K &&
           candidates >= (context->plan_for_large_job ? 32 : 4096);
}

#endif
