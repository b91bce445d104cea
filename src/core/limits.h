/* What the machine, and the scheduler or container round this process, leave it. `root` comes
 * before /proc and /sys, and is "" except in tests. */
#ifndef NF_CORE_LIMITS_H
#define NF_CORE_LIMITS_H

#include "core/base.h"

NF_BEGIN_C

/* Bytes: the least that the machine, the cgroups, ulimit -v and ulimit -d have left. */
double nf_host_memory_free(const char *root);

/* The least CPU quota of the cgroups, in cores; infinite if there is none. */
double nf_cpu_quota(const char *root);

NF_END_C

#endif
