/* The parts of nearfar search. */
#ifndef CLI_COMMANDS_SEARCH_H
#define CLI_COMMANDS_SEARCH_H

#include "plot/plot.h"

typedef struct searching {
    session *job; /* its first input holds the queries */
    recording series, query_file;
    buffer query;
    nf_search_options options;
    outline *distances; /* of the profile, for its plot */
} searching;

/* From their own file or from the series, which is open. */
void read_queries(searching *search);

/* Fails if a query lacks rows. Until the series has been read, and so its schedule, it does
 * nothing. */
void check_query_times(searching *search);

void write_profile(searching *search);

#endif
