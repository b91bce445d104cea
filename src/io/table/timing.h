/* The rules for the times of one series. Streams, whole files and frames all follow these. */
#ifndef NF_IO_TABLE_TIMING_H
#define NF_IO_TABLE_TIMING_H

#include "io/table/table.h"

/* ---- What the first rows show (timing.c) ---- */

/* Gives the first `rows` cells of a carried column. They need last only until the next request. */
typedef nf_status nf_head_reader(const void *source, int64_t column, int64_t rows, nf_cell *cells);

/* For a table with a time column. Sets `has_compact_dates` and `clock_follows`, and fails if
 * several series take turns under the same times. */
nf_status nf_inspect_times(nf_context *context, nf_table *table, const nf_load_options *options,
                           int64_t rows, nf_head_reader *read, const void *source);

/* Steps mean nothing where further columns hold the rest of the time, unless that is a clock. */
static inline bool nf_has_whole_times(const nf_table *table) {
    return table->clock_follows || !table->columns.time_has_parts;
}

/* ---- The steps between all rows (time_steps.c) ---- */

typedef struct nf_time_mark {
    int64_t position; /* 0 if there is none */
    nf_excerpt time;
} nf_time_mark;

typedef struct nf_steps_seen {
    int64_t unread;  /* times that are not understood */
    bool in_seconds; /* the times are dates or clocks, not plain numbers */
    bool are_clocks; /* without dates, so they may pass midnight */
    bool has_latest, has_step;
    nf_instant start, latest;
    int64_t latest_position;
    double first, least, most;
    double sum, count;         /* of the steps */
    int64_t uneven;            /* how many differ from the first */
    nf_time_mark first_uneven; /* and where one does */
    nf_time_mark restart;      /* where the times first start again */
    nf_time_mark fall;         /* the latest time, if it fell to before `start` */
    nf_instant before_fall;
} nf_steps_seen;

/* Dates such as 01/02/2024 are followed in both orders. A zeroed struct has seen nothing. */
typedef struct nf_time_steps {
    nf_steps_seen by_order[NF_DATE_ORDERS];
    bool has_local_dates; /* or other times that are not understood; until then one order serves */
    bool counts_seconds;  /* set by the caller, for times whose text does not show it */
} nf_time_steps;

/* `clock` is the seconds in a column after the date, unless the stamp spans that. */
void nf_watch_time(nf_time_steps *steps, const nf_stamp *stamp, double clock, int64_t position);

/* After a time from `times`, where each position has its seconds as the instant's rest: passes over
 * rises within the range seen, which can change no message. Gives the last position passed. */
int64_t nf_skip_known_steps(nf_time_steps *steps, const double *times, int64_t count);

/* The time_step of nf_stream_info. */
double nf_even_step(const nf_time_steps *steps);

typedef struct nf_steps_text {
    char text[400];
} nf_steps_text;

/* Where the steps are uneven, to follow a series' name in a warning. Empty if they are even. */
nf_steps_text nf_describe_steps(const nf_time_steps *steps);

/* Fails if the times start again, as where one series follows another. */
nf_status nf_refuse_restart(nf_context *context, const nf_columns *columns,
                            const nf_load_options *options, const nf_time_steps *steps);

/* ---- Both, for a table that holds all its cells (timing.c) ---- */

nf_status nf_check_times(nf_context *context, nf_table *table, const nf_load_options *options,
                         nf_steps_text *uneven);

/* The seconds in a cell of the clock's column; 0 if it has none. */
double nf_seconds_of_clock(const nf_table *table, const char *cell);

#endif
