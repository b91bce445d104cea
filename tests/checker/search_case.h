/* One case for the search: its data, and the plain loops' distance to every window. */
#ifndef CHECKER_SEARCH_CASE_H
#define CHECKER_SEARCH_CASE_H

#include "checker.h"

enum { MOST_QUERIES = 11 };

typedef struct search_case {
    nf_search_options options;
    int64_t samples, channels, queries;
    int kind, blemishes;
    double *series;
    int64_t offsets[MOST_QUERIES + 1];
    double *query_values;
    double *profiles[MOST_QUERIES];
} search_case;

/* Work is samples times query length, times the band's width under DTW. */
search_case search_case_make(checker *run, int64_t most_samples, int64_t most_length,
                             double most_work);
void search_case_free(const search_case *made);
void search_case_print(const search_case *made);

static inline int64_t query_length(const search_case *made, int64_t query) {
    return made->offsets[query + 1] - made->offsets[query];
}

static inline int64_t window_count(const search_case *made, int64_t query) {
    return made->samples - query_length(made, query) + 1;
}

/* Writes the positions of the matches, and returns how many. */
int64_t expected_matches(const search_case *made, int64_t query, int64_t *positions);

/* Parts of those, for other jobs. The first draws a series of the case's samples and channels. */
void search_case_fill(checker *run, search_case *made, int64_t length);
double *search_case_profile(const search_case *made, int64_t query);
void bar_round(bool *barred, int64_t windows, int64_t position, int64_t exclusion);

#endif
