/* One case for the DTW jobs: its shape, its data, and what the plain loops make of it. */
#ifndef CHECKER_DTW_CASE_H
#define CHECKER_DTW_CASE_H

#include "checker.h"
#include "engines/pairs/measure.h"

typedef struct side_shape {
    int64_t count, shortest, longest;
} side_shape;

typedef enum data_kind { WALKS, TIES, COPIES, TINY, VAST, FAR_OFF, DATA_KINDS } data_kind;

typedef struct dtw_shape {
    side_shape x, y; /* without y, its count is 0 */
    int64_t channels;
    nf_dtype dtype;
    nf_dtype stored; /* a type of 16 bits in which the caller holds float32 vectors, or 0 */
    nf_measure measure;
    data_kind data;
    bool gpu_only;     /* aimed at one of the GPU's many kernel sizes */
    bool as_large_job; /* or the trial draws that setting */
} dtw_shape;

/* Contiguous series of the working type. */
typedef struct side {
    int64_t count;
    int64_t *offsets;
    void *values;
    void *compared; /* after normalising */
} side;

typedef struct dtw_case {
    dtw_shape shape;
    side x, y; /* y is x if the shape has none */
    bool self;
    nf_pair_measure measure;
    double *distances; /* (x.count, y.count) */
} dtw_case;

dtw_case dtw_case_make(checker *run, dtw_shape shape);
dtw_case dtw_case_of_values(checker *run, dtw_shape shape); /* without the distances */
void dtw_case_free(const dtw_case *made);
void dtw_case_print(const dtw_case *made);

/* Fills a side's compared values. */
void dtw_side_compare(const dtw_case *made, const side *own);

/* A side as a caller might hold it, with strides or offsets chosen at random. */
typedef struct laid_out {
    buffer memory;
    nf_collection collection;
} laid_out;
laid_out dtw_lay_out(checker *run, const dtw_case *made, const side *from, nf_device device);

static inline int64_t side_length(const side *of, int64_t index) {
    return of->offsets[index + 1] - of->offsets[index];
}

/* Series `index` among `values`, which are the side's own or its compared ones. */
static inline void *side_series(const dtw_case *made, const side *of, void *values, int64_t index) {
    return (char *)values +
           (size_t)(of->offsets[index] * made->shape.channels) * nf_real_size(made->shape.dtype);
}

/* The plain answers. The last two return how many steps or picks they wrote. */
double *expected_distances(const dtw_case *made);
void expected_neighbors(const dtw_case *made, int64_t query, int64_t k, int64_t *indices);
int64_t expected_path(const dtw_case *made, int64_t x, int64_t y, int64_t *path);
int64_t expected_picks(const dtw_case *made, const nf_sample_options *options, int64_t *picks,
                       double *scores);

/* The same among `count` candidates, by their distances. */
int64_t plain_picks(int64_t count, double (*between)(const void *of, int64_t i, int64_t j),
                    const void *of, const nf_sample_options *options, int64_t *picks,
                    double *scores);

/* Runs every job that the shape allows on every back end. */
void check_dtw_shape(checker *run, dtw_shape shape);

#endif
