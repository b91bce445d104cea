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

/* Steps of over 1.5 times the pace. */
typedef struct nf_pauses {
    int64_t count, scheduled; /* the second counts the evidence that they follow a schedule */
    nf_instant resumed;       /* the time after the latest */
    double periods[2];        /* between the latest such times */
    bool are_many;            /* and so are no longer listed */
    int64_t fell_at;          /* the latest step back, and how far it is below the pace */
    double fell_by;
    nf_bytes list;
} nf_pauses;

typedef struct nf_steps_seen {
    int64_t unread;  /* times that are not understood */
    bool in_seconds; /* the times are dates or clocks, not plain numbers */
    bool are_clocks; /* without dates, so they may pass midnight */
    bool has_latest, has_step;
    nf_instant start, latest;
    int64_t latest_position;
    double first, least, most;
    double pace;           /* the first step, or the third if the first is odd */
    int64_t count, steady; /* the steps, and those within half of the pace */
    double steady_sum;
    double shortfall;          /* the most that jitter has taken off the pace */
    int64_t springs, autumns;  /* steps where summer time starts, and ends */
    int64_t uneven;            /* how many differ from the first */
    nf_time_mark first_uneven; /* and where one does */
    nf_time_mark restart;      /* where the times first start again */
    nf_time_mark fall;         /* where they fell, if they have not caught up since */
    nf_instant before_latest, before_fall;
    nf_pauses pauses;
} nf_steps_seen;

/* Dates such as 01/02/2024 are followed in both orders. A zeroed struct has seen nothing. */
typedef struct nf_time_steps {
    nf_steps_seen by_order[NF_DATE_ORDERS];
    bool has_local_dates; /* or other times that are not understood; until then one order serves */
    bool counts_seconds;  /* set by the caller, for times whose text does not show it */
    nf_bytes holes;       /* of nf_hole, once the steps are judged */
} nf_time_steps;

void nf_time_steps_free(nf_time_steps *steps);

static inline int64_t nf_hole_count(const nf_time_steps *steps) {
    return (int64_t)(steps->holes.size / sizeof(nf_hole));
}

static inline nf_array nf_holes_of(const nf_time_steps *steps) {
    return nf_array_2d(steps->holes.data, NF_INT64, nf_hole_count(steps), 2);
}

/* `clock` is the seconds in a column after the date, unless the stamp spans that. */
nf_status nf_watch_time(nf_context *context, nf_time_steps *steps, const nf_stamp *stamp,
                        double clock, int64_t position);

/* After a time from `times`, where each position has its seconds as the instant's rest: passes over
 * steady steps within the range seen, which change no message. Gives the last position passed. */
int64_t nf_skip_known_steps(nf_time_steps *steps, const double *times, int64_t count);

/* The time_step of nf_stream_info. */
double nf_even_step(const nf_time_steps *steps);

typedef struct nf_steps_text {
    char text[400];
} nf_steps_text;

/* Where the steps are uneven, to follow a series' name in a warning. Empty if they are even. */
nf_steps_text nf_describe_steps(const nf_time_steps *steps);

/* After the last time. Lists the holes, and fails if the times start again, as where one series
 * follows another. */
nf_status nf_judge_steps(nf_context *context, const nf_columns *columns,
                         const nf_load_options *options, nf_time_steps *steps);

/* Of the order of day and month in which more dates exist, or else fewer steps are uneven. */
const nf_steps_seen *nf_likely_steps(const nf_time_steps *steps);

/* ---- Which pauses are missing rows (time_holes.c) ---- */

static inline bool nf_moves_clocks(const nf_steps_seen *steps, double step, double seconds) {
    return steps->in_seconds && fabs(step - steps->pace - seconds) < steps->pace / 2;
}

/* The small hours of a Sunday in spring or autumn, when most countries move their clocks. */
bool nf_is_time_of_change(const nf_steps_seen *steps, nf_instant time);

/* For a step that is not steady. It ends at `time`. */
nf_status nf_note_odd_step(nf_context *context, nf_steps_seen *steps, nf_instant time, double step,
                           int64_t position);
nf_status nf_list_holes(nf_context *context, const nf_steps_seen *steps, nf_bytes *holes);

/* ---- Both, for a table that holds all its cells (timing.c) ---- */

nf_status nf_check_times(nf_context *context, nf_table *table, const nf_load_options *options,
                         nf_time_steps *steps);

/* The seconds in a cell of the clock's column; 0 if it has none. */
double nf_seconds_of_clock(const nf_table *table, const char *cell);

#endif
