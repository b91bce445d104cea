/* The kernels that pass once over the graph or the matrix. */
#ifndef NF_JOBS_PATHS_CPU_PASSES_H
#define NF_JOBS_PATHS_CPU_PASSES_H

#include "core/isa.h"
#include "jobs/paths/ops.h"

typedef struct nf_pass_kernels {
    /* Returns false at an edge of a sparse graph that nf_graph_check_edges would refuse. */
    bool (*survey)(const nf_paths_graph *graph, nf_row_band band, nf_survey *survey);
    void (*load)(const nf_paths_graph *graph, nf_row_band band, const nf_paths_matrix *matrix);

    /* For the band's cells right of the diagonal: whether D[i, j] equals D[j, i]; setting D[i, j]
     * to the lesser of the two; and copying D[i, j] to D[j, i]. */
    bool (*is_symmetric)(const nf_paths_matrix *matrix, nf_row_band band);
    void (*take_lesser)(const nf_paths_matrix *matrix, nf_row_band band);
    void (*mirror)(const nf_paths_matrix *matrix, nf_row_band band);
} nf_pass_kernels;

const nf_pass_kernels *nf_pass_kernels_for(nf_isa isa, nf_dtype dtype);

#endif
