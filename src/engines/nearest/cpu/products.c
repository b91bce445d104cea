/* SIMD template, float32 only: the products of the GEMM filter, a group by a panel, and their
 * epilogues. gemm.h has the layouts. */
#include "engines/nearest/cpu/gemm.h"
#include "simd/product.h"

enum {
    GROUP = NF_VECTOR_REGISTERS / 16 * 6,
    VECTORS = NF_PANEL_VECTORS,
    ROWS = VECTORS * NF_LANES
};
_Static_assert((int)GROUP <= NF_LARGEST_GROUP && (int)ROWS <= NF_MOST_PANEL_ROWS,
               "the scores must have room");

#define TILE ((nf_tile_shape){GROUP, VECTORS, GROUP, 1, ROWS})
#define EACH_POINT NF_UNROLL for (int64_t at = 0; at < GROUP; at++)
#define EACH_VECTOR NF_UNROLL for (int64_t v = 0; v < VECTORS; v++)

static void square(const float *panel, int64_t count, bool adds, float *squares) {
    nf_vec sums[VECTORS] = {{0}};
    for (const float *column = panel; column < panel + count * ROWS; column += ROWS) {
        EACH_VECTOR {
            const nf_vec values = nf_vec_load(column + v * NF_LANES);
            sums[v] = nf_vec_multiply_add(values, values, sums[v]);
        }
    }
    if (adds) EACH_VECTOR sums[v] += nf_vec_load(squares + v * NF_LANES);
    memcpy(squares, sums, sizeof sums);
}

static void score(const float *group, const float *biases, const float *panel, int64_t count,
                  float *scores) {
    nf_tile_row sums[GROUP];
    EACH_POINT EACH_VECTOR sums[at][v] = nf_vec_splat(biases ? biases[at] : 0);
    nf_add_products(TILE, group, panel, count, sums);
    if (!biases) {
        EACH_POINT EACH_VECTOR sums[at][v] += nf_vec_load(scores + at * ROWS + v * NF_LANES);
    }
    EACH_POINT EACH_VECTOR nf_vec_store(scores + at * ROWS + v * NF_LANES, sums[at][v]);
}

static int64_t find(nf_threshold_job *job, int64_t first, int64_t end) {
    for (const int64_t d = job->d; first < end; first++) {
        const float *biases = job->panels + first * (1 + d) * ROWS;
        nf_tile_row sums[GROUP];
        EACH_POINT EACH_VECTOR sums[at][v] = nf_vec_load(biases + v * NF_LANES);
        nf_add_products(TILE, job->group, biases + ROWS, d, sums);
        unsigned passing = 0;
        EACH_POINT {
            if (nf_vec_all_above(nf_vec_min(sums[at][0], sums[at][1]),
                                 nf_vec_splat(job->limits[at])))
                continue;
            passing |= 1U << at;
            EACH_VECTOR nf_vec_store(job->scores[at] + v * NF_LANES, sums[at][v]);
        }
        job->passing = passing;
        if (passing) break;
    }
    return first;
}

const nf_product_kernels NF_VARIANT(nf_product_kernels_for) = {{GROUP, false}, ROWS,   NULL,  NULL,
                                                               NULL,           square, score, find};
