/* Under NEARFAR_TRACE, each shortcut tells standard error that it ran. None changes a result, so
 * tests could not tell otherwise. */
#ifndef NF_CORE_TRACE_H
#define NF_CORE_TRACE_H

#include <stdio.h>
#include <stdlib.h>

#include "core/base.h"

static inline void nf_trace(const char *shortcut, bool ran) {
    if (ran && getenv("NEARFAR_TRACE")) (void)fprintf(stderr, "nearfar: ran %s\n", shortcut);
}

#endif
