/* Watching whether the times of a series advance evenly. */
#ifndef NF_IO_TIME_STEPS_H
#define NF_IO_TIME_STEPS_H

#include "io/encoding.h"
#include "io/table.h"

/* A zeroed struct has seen nothing. */
typedef struct nf_time_steps {
    bool in_seconds; /* the times are dates or clocks, not plain numbers */
    bool has_latest, has_step;
    nf_instant latest;
    int64_t latest_position;
    double first, least, most;
    int64_t uneven, first_uneven; /* how many steps differ from the first, and where one does */
    nf_excerpt uneven_time;
    int64_t unread; /* times that are not understood */
    nf_excerpt unread_time;
} nf_time_steps;

double nf_time_between(nf_instant earlier, nf_instant later);

/* The table's rows start at `position`, and follow those of the call before. */
void nf_watch_steps(nf_time_steps *steps, const nf_table *table, int64_t position);

void nf_warn_of_steps(nf_context *context, const char *name, const nf_time_steps *steps);

#endif
