/* What the files of the matrix profile's driver share. */
#ifndef NF_JOBS_MATRIX_PROFILE_JOB_H
#define NF_JOBS_MATRIX_PROFILE_JOB_H

#include "data/source.h"
#include "engines/topk/topk.h"
#include "jobs/matrix_profile/ops.h"

/* A join as the caller asked for it, checked. */
typedef struct nf_mp_request {
    nf_source series, other; /* the same in a self-join */
    bool is_self;
    int64_t length, windows;
    nf_matrix_profile_options options; /* with the exclusion's value, or -1 between two series */
} nf_mp_request;

/* The k nearest of each window, on the host. */
typedef struct nf_mp_lists {
    double *distances;
    int64_t *indices;
    int64_t windows, k;
} nf_mp_lists;

/* ---- request.c ---- */

nf_status nf_mp_read_request(nf_context *context, const nf_array *series, int64_t length,
                             const nf_array *other, const nf_matrix_profile_options *options,
                             nf_mp_request *request);

/* Checks a profile of up to the request's windows; with `is_whole`, of just those. */
nf_status nf_mp_read_known(nf_context *context, const nf_mp_request *request,
                           const nf_known_profile *known, bool is_whole, nf_mp_lists *lists);

/* Gives empty lists their place in the result. */
nf_status nf_mp_place_lists(nf_context *context, nf_result *result, nf_mp_lists *lists);

/* Empty lists of one neighbour, in the current scope. */
nf_status nf_mp_open_lists(nf_context *context, const nf_mp_request *request, nf_mp_lists *lists);
void nf_mp_clear_lists(nf_mp_lists lists);

/* Chooses the device for so many pairs. */
nf_status nf_mp_choose_device(nf_context *context, const nf_mp_request *request, double pairs);

/* A series on the host, as float64 with one channel after the other, and zeros after each. */
typedef struct nf_mp_samples {
    double *values;
    int64_t count, stride;
} nf_mp_samples;
nf_status nf_mp_copy_samples(nf_context *context, const nf_source *source, nf_mp_samples *samples);

/* ---- copies.c and constants.c ---- */

/* If the columns have many copies, notes them in the series, and flags the surplus. A surplus row
 * gets a neighbour at distance 0, which need not be the first. */
nf_status nf_mp_find_copies(nf_context *context, nf_mp_join *join, uint8_t *flags);

/* Gives the surplus rows their neighbours, once the lists of the others are on the host. */
void nf_mp_complete_surplus(const nf_mp_join *join);

/* Adds to the lists, on the host, the pairs in which a window is NF_MP_CONSTANT. */
nf_status nf_mp_add_constants(nf_context *context, const nf_mp_join *join);

/* ---- tiles.c and prepare.c ---- */

typedef struct nf_mp_job {
    const nf_mp_ops *ops;
    nf_mp_join host, join; /* the second is on the device that computes */
    nf_mp_shape shape;
    int32_t tile_rows;
    int64_t part, parts; /* this job takes every `parts`-th tile, from tile `part` on */
    /* Before each page of windows, how many are in pairs. */
    const int32_t *row_census, *column_census;

    nf_mp_tile *waiting;
    int64_t waiting_count;
    double waiting_pairs;
} nf_mp_job;

/* On a GPU, makes `*address` point to a copy there of what it points to, unless that is NULL. */
nf_status nf_mp_send(nf_context *context, int64_t count, size_t size, void *address);

/* Fills the series, scale and error of both joins. With a GPU, the host's has no terms or forms. */
nf_status nf_mp_prepare(nf_context *context, const nf_mp_request *request, const bool *barred,
                        nf_mp_job *job);

/* Prepares a join on the device chosen. It will improve `lists`. `barred` is NULL, or marks windows
 * of a self-join that are to be in no pair. */
nf_status nf_mp_open(nf_context *context, const nf_mp_request *request, const bool *barred,
                     nf_mp_lists lists, nf_mp_job *job);

/* The pairs (i, i + offset) of some rows, for offsets from `least` up to `end`. */
typedef struct nf_mp_region {
    nf_mp_rows rows;
    int64_t least, end;
    nf_mp_pass pass;
} nf_mp_region;

/* The region in which each pair comes once, of those with a row from `first_row` on. */
nf_mp_region nf_mp_region_from(const nf_mp_request *request, int64_t first_row);
double nf_mp_pairs_in(const nf_mp_request *request, nf_mp_region region);

/* Lowers the limits by a sample of the region's diagonals, so that few pairs pass the test. */
nf_status nf_mp_probe(nf_context *context, nf_mp_job *job, nf_mp_region region);

/* Tiles that are queued are swept by the next flush at the latest, and count as progress. */
nf_status nf_mp_queue(nf_context *context, nf_mp_job *job, nf_mp_pass pass, nf_mp_tile tile);
nf_status nf_mp_queue_region(nf_context *context, nf_mp_job *job, nf_mp_region region);
nf_status nf_mp_flush(nf_context *context, nf_mp_job *job, nf_mp_pass pass);

/* Measures the leaders of some rows, and brings their lists to the host. */
nf_status nf_mp_settle(nf_context *context, const nf_mp_job *job, nf_mp_rows rows);

/* The rows of the blocks from `first` to `last`, where all but the final block have `size`. */
static inline nf_mp_rows nf_mp_rows_of_blocks(const nf_mp_request *request, int64_t size,
                                              int64_t first, int64_t last) {
    const int64_t end = nf_min((last + 1) * size, request->windows);
    return (nf_mp_rows){(int32_t)(first * size), (int32_t)(end - first * size)};
}

/* Starting a diagonal costs as much as so many of its rows. */
static inline int64_t nf_mp_start_rows(int64_t length) {
    return 40 + length * 2 / 3;
}

/* Brings the host's limits up to date. */
nf_status nf_mp_fetch_limits(nf_context *context, const nf_mp_job *job);

/* The greatest distance that a limit allows. */
static inline double nf_mp_distance_within(const nf_mp_join *join, double limit) {
    return sqrt(limit) / join->scale * (1 + 0x1p-50) + 0x1p-1074;
}

/* ---- windows.c: rows, which have no gap, against many columns ---- */

/* Whether a search for one row in m is much cheaper than sweeping the m. */
static inline bool nf_mp_can_scout(const nf_context *context, const nf_mp_request *request) {
    return context->device == NF_CPU && (request->length >= 96 || context->plan_for_large_job);
}

/* How many pairs a sweep takes in the time of one query's search, as measured. */
static inline double nf_mp_search_cost(const nf_mp_join *join, int64_t columns) {
    return 18 * (double)nf_min(columns, join->columns.windows) + 2000 * (double)join->length;
}

/* Lowers the limits round some rows, along the diagonals of their best matches among `columns`.
 * The pairs may wait in the queue, for a flush with NF_MP_SCOUTING. On the CPU, with k = 1. */
static const nf_mp_pass NF_MP_SCOUTING = {.to_rows = true, .walks = true, .limits_only = true};
nf_status nf_mp_scout(nf_context *context, nf_mp_job *job, const int32_t *rows, int64_t count,
                      nf_mp_rows columns);

/* nf_search_many for stretches of a self-join's series, among its samples from `from` up to `end`.
 * The caller frees `*found`, also after a failure. Its positions count from `from`. On the CPU. */
typedef struct nf_mp_stretches {
    const int32_t *starts;
    int64_t count, length, from, end;
} nf_mp_stretches;
nf_status nf_mp_search_stretches(nf_context *context, const nf_mp_join *join,
                                 nf_mp_stretches stretches, nf_search_options options,
                                 nf_result **found);

/* A row's k nearest among some columns, in order, with no exclusion zone. */
typedef struct nf_mp_query {
    int64_t row, first, end, k;
    double max_distance;
} nf_mp_query;
nf_status nf_mp_search(nf_context *context, const nf_mp_request *request, nf_mp_query query,
                       nf_ranked *nearest, int64_t *count);

/* nf_distance_profile of a row, for the first `columns`. */
nf_status nf_mp_distance_profile(nf_context *context, const nf_mp_request *request, int64_t row,
                                 int64_t columns, double *distances);

/* ---- closest.c ---- */

/* Finds the neighbour of each window that has one within `*radius`, in empty lists of one. It first
 * lowers the radius, but leaves in it the nearest windows of about `wanted` stretches or more. */
nf_status nf_mp_find_closest(nf_context *context, const nf_mp_request *request, const bool *barred,
                             int64_t wanted, nf_mp_lists lists, double *radius);

/* The same for the rows that are `wanted`, whose lists are empty, and for a given radius. */
nf_status nf_mp_find_for_rows(nf_context *context, const nf_mp_request *request, const bool *barred,
                              const bool *wanted, nf_mp_lists lists, double radius);

/* ---- profile.c ---- */

/* Improves the lists by the pairs with a row from `first_row` on, or by a part of them. */
typedef struct nf_mp_share {
    int64_t first_row, part, parts;
    const bool *barred;
} nf_mp_share;
nf_status nf_mp_compute(nf_context *context, const nf_mp_request *request, nf_mp_share share,
                        nf_mp_lists lists);

/* What nf_partial_matrix_profile does. */
nf_status nf_mp_profile_part(nf_context *context, const nf_array *series, int64_t length,
                             const nf_array *other, nf_mp_share share,
                             const nf_matrix_profile_options *options, nf_result *result);

#endif
