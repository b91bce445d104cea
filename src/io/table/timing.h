/* The rules for the times of one series. Streams, whole files and frames all follow these. */
#ifndef NF_IO_TABLE_TIMING_H
#define NF_IO_TABLE_TIMING_H

#include "io/holes.h"
#include "io/table/table.h"

/* ---- What the first rows show (timing.c) ---- */

/* Gives the first `rows` cells of a carried column. They need last only until the next request. */
typedef nf_status nf_head_reader(const void *source, int64_t column, int64_t rows, nf_cell *cells);

/* For a table with a time column. Sets `has_compact_dates`, `joined_columns` and `lacks_parts`, and
 * fails if several series take turns under the same times. */
nf_status nf_inspect_times(nf_context *context, nf_table *table, const nf_load_options *options,
                           int64_t rows, nf_head_reader *read, const void *source);

/* Whether the first times are all digits such as YYYYMMDD. */
bool nf_has_compact_dates(const nf_columns *columns);

/* ---- The steps between all rows (time_steps.c) ---- */

typedef struct nf_time_mark {
    int64_t position; /* 0 if there is none */
    nf_excerpt time;
} nf_time_mark;

/* It ends at `time`, in the row at `position`. */
typedef struct nf_row_step {
    int64_t position;
    double length;
    nf_instant time;
} nf_row_step;

typedef struct nf_pause {
    int64_t position;
    double step;
    double end; /* from the first time, as if none had fallen */
} nf_pause;

enum { NF_EARLY_STEPS = 16, NF_STEPS_PER_HOLE = 10 };

/* How the steps compare with the usual one. */
typedef struct nf_time_pace {
    double step;    /* the median of the early steps that rise */
    int64_t steady; /* the steps within half of it */
    double steady_sum;
    double shortfall;         /* the most that jitter has taken off it */
    int64_t springs, autumns; /* steps where summer time starts, and ends */
    int64_t fell_at;          /* the latest step back */
    double fell_by, behind;   /* how far that is below the pace, and all such steps together */
    nf_bytes pauses;          /* of nf_pause: the steps that are longer than `unlisted` */
    double unlisted;
} nf_time_pace;

typedef struct nf_steps_seen {
    int64_t unread;            /* times that are missing or not understood */
    nf_excerpt first_unread;   /* of the latter */
    nf_excerpt first_yearless; /* the first time, if nf_may_lack_year */
    bool in_seconds;           /* the times are dates or clocks, not plain numbers */
    bool are_clocks;           /* without dates, so they may pass midnight */
    bool has_latest, has_step;
    nf_instant start, latest;
    int64_t latest_position;
    double first, least, most;
    int64_t count;             /* of the steps */
    int64_t uneven;            /* how many differ from the first */
    nf_time_mark first_uneven; /* and where one does */
    nf_time_mark restart;      /* where the times first start again */
    nf_time_mark fall;         /* where they fell, if they have not caught up since */
    nf_instant before_latest, before_fall;
    nf_time_pace pace;
    nf_row_step early[NF_EARLY_STEPS];
    int early_count;
} nf_steps_seen;

/* Dates such as 01/02/2024 are followed in both orders. A zeroed struct has seen nothing. */
typedef struct nf_time_steps {
    nf_steps_seen by_order[NF_DATE_ORDERS];
    bool has_local_dates; /* or other times that are not understood; until then one order serves */
    bool counts_seconds;  /* set by the caller, for times whose text does not show it */
    bool lacks_parts;     /* set by the caller, for times in columns that cannot be joined */
    nf_bytes holes;       /* of nf_hole, once the steps are judged */
    nf_bytes judged;      /* of nf_judged_pause, likewise */
} nf_time_steps;

void nf_time_steps_free(nf_time_steps *steps);

static inline int64_t nf_hole_count(const nf_time_steps *steps) {
    return (int64_t)(steps->holes.size / sizeof(nf_hole));
}

static inline nf_array nf_holes_of(const nf_time_steps *steps) {
    return nf_array_2d(steps->holes.data, NF_INT64, nf_hole_count(steps), 2);
}

static inline nf_array nf_pauses_of(const nf_time_steps *steps) {
    return nf_pause_array(steps->judged.data,
                          (int64_t)(steps->judged.size / sizeof(nf_judged_pause)));
}

/* After nf_inspect_times, if there is a time column. False if there are no times to watch. */
bool nf_prepare_steps(const nf_table *table, nf_time_steps *steps);

nf_status nf_watch_time(nf_context *context, nf_time_steps *steps, const nf_stamp *stamp,
                        int64_t position);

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

/* The same of times that are not understood. */
nf_steps_text nf_describe_unchecked(const nf_time_steps *steps);

/* After the last time. Lists the holes, and fails if the times start again, as where one series
 * follows another. */
nf_status nf_judge_steps(nf_context *context, const nf_columns *columns,
                         const nf_load_options *options, nf_time_steps *steps);

/* Of the order of day and month in which more dates exist, or else fewer steps are uneven. */
const nf_steps_seen *nf_likely_steps(const nf_time_steps *steps);

/* ---- The pace and the pauses (time_pauses.c) ---- */

static inline int64_t nf_pause_count(const nf_time_pace *pace) {
    return (int64_t)(pace->pauses.size / sizeof(nf_pause));
}

static inline bool nf_moves_clocks(const nf_steps_seen *steps, double step, double seconds) {
    return steps->in_seconds && fabs(step - steps->pace.step - seconds) < steps->pace.step / 2;
}

/* Most countries move their clocks in the small hours of a Sunday in spring and autumn. */
bool nf_is_time_of_change(const nf_steps_seen *steps, nf_instant time);
bool nf_is_season_of_change(double seconds);
double nf_time_since_sunday(double seconds);

void nf_sort_doubles(double *values, int count);

/* An early step may change the pace, and then all are noted again. */
nf_status nf_note_early_step(nf_context *context, nf_steps_seen *steps, nf_row_step step);
nf_status nf_note_odd_step(nf_context *context, nf_steps_seen *steps, nf_row_step step);

static inline nf_status nf_note_step(nf_context *context, nf_steps_seen *steps, nf_row_step step) {
    nf_time_pace *pace = &steps->pace;
    if (!(fabs(step.length - pace->step) <= 0.5 * pace->step))
        return nf_note_odd_step(context, steps, step);
    if (pace->step - step.length > pace->shortfall) pace->shortfall = pace->step - step.length;
    pace->steady++;
    pace->steady_sum += step.length;
    return NF_OK;
}

/* ---- Which pauses are missing rows (time_holes.c) ---- */

/* Fills `judged` and `holes`. */
nf_status nf_list_holes(nf_context *context, nf_time_steps *steps);

/* ---- Both, for a table that holds all its cells (timing.c) ---- */

nf_status nf_check_times(nf_context *context, nf_table *table, const nf_load_options *options,
                         nf_time_steps *steps);

/* For series in rows, whose times may be the headings. */
nf_status nf_check_headings(nf_context *context, const nf_table *table, nf_time_steps *steps);

/* Appends a row's time: the cells of its columns, with blanks between. */
nf_status nf_join_time(nf_context *context, const nf_table *table, int64_t row, nf_texts *times);

/* For the text of a row's time, in which any further columns are joined. */
nf_status nf_watch_text(nf_context *context, const nf_table *table, nf_time_steps *steps,
                        nf_cell text, int64_t position);

#endif
