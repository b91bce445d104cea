/* Matching the columns of two inputs by their headings, in O(n log n). */
#ifndef CLI_INPUT_HEADINGS_H
#define CLI_INPUT_HEADINGS_H

#include "session.h"

typedef struct placed_heading {
    const char *text;
    int64_t place;
} placed_heading;

/* By text, and then by place. The ' that keeps a heading from being a formula does not count. */
placed_heading *sort_headings(session *job, heading_list list);

/* Where each heading of one list stands in another. Equal ones pair off in order. */
typedef struct pairing {
    int64_t *places; /* negative for one that is not there */
    int64_t found;
    bool is_identity; /* the lists are equal */
} pairing;
pairing pair_headings(session *job, heading_list wanted, heading_list among);

/* Such as 0,1,2 or channel0,channel1, which only count the columns. */
bool are_positions(heading_list list);

/* Such as t0,t1,t2 or 2001,2002: the same words round a number. */
bool are_numbered(heading_list list);

/* Makes `values` a copy with the `places` of its last axis. A negative place is left unset. */
void take_places(session *job, nf_array *values, const int64_t *places, int64_t count);

/* Names the columns that only one of the two has, and the ways out. */
_Noreturn void fail_on_mismatch(session *job, const input *first, const input *second);

/* If both inputs have headings, puts the columns of `moved` in the order of `fixed`. */
void match_columns(session *job, const input *fixed, input *moved);

#endif
