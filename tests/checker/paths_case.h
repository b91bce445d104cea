/* A random graph, with its distances by the reference. */
#ifndef PATHS_CASE_H
#define PATHS_CASE_H

#include "checker.h"

typedef enum weight_kind {
    WHOLE,          /* 1 to 100 */
    WHOLE_LARGE,    /* sums pass the limit of 16-bit lanes, sooner or later */
    MANY_ZEROS,     /* 0 to 2 */
    EQUAL,          /* all 3 */
    WHOLE_NEGATIVE, /* with cycles of weight 0 */
    NEGATIVE_CYCLE,
    REAL,
    REAL_ABSORBED, /* many are 0, or so light that sums lose them */
    REAL_NEGATIVE,
    WEIGHT_KINDS
} weight_kind;

typedef struct paths_case {
    int64_t n;
    weight_kind kind;
    nf_dtype dtype;
    bool directed, unweighted;
    double *stored;    /* (n, n) as the caller has them: infinity for none */
    double *weights;   /* what the options make of those */
    double *distances; /* NULL with a negative cycle */
    int64_t edges;
    bool exact;
    double floor; /* errors are relative to a distance plus this */
} paths_case;

paths_case paths_case_make(checker *run, int64_t n);
void paths_case_free(const paths_case *made);

/* The graph as a caller might hold it: dense or sparse, with any strides and index types. */
typedef struct held_graph {
    nf_graph graph;
    nf_array arrays[3];
    buffer buffers[3];
    int buffer_count;
} held_graph;

/* Sets `missing` in the options. */
void hold_graph(const trial *it, const paths_case *made, nf_paths_options *options,
                held_graph *held);
void release_graph(const held_graph *held);

void check_pruning(checker *run);

#endif
