/* The schedule that a recording's pauses follow, such as a market's nights and weekends. Times
 * count from its first sample, in its own unit. */
#ifndef NF_IO_TABLE_SCHEDULE_H
#define NF_IO_TABLE_SCHEDULE_H

#include "core/memory.h"

/* A stretch of time in which rows are due, by the usual step, but there are none. */
typedef struct nf_closure {
    double begin, end;
    double open_before; /* the time outside closures until it begins */
} nf_closure;

typedef struct nf_schedule {
    /* In order. The first ends at 0, and the last begins where the recording ends. */
    const nf_closure *closures;
    int64_t count;
    double tolerance; /* a closure is longer than this, and nearer times are the same */
    double origin;    /* the first sample's time */
    bool in_seconds;

    /* What nf_find_schedule finds: after how long the closures recur, or 0 if they do not. */
    double daily, weekly, other;
    double day; /* its length, if they recur daily or weekly */
} nf_schedule;

void nf_find_schedule(nf_schedule *schedule);

/* How much of a closure the schedule has open: 0 if it is scheduled, or a holiday. */
double nf_missed_time(const nf_schedule *schedule, const nf_closure *closure);

#endif
