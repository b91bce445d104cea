/* The tiling of GEMM and SYRK. A block makes one tile from one slice of the terms (split-K). */
#ifndef NF_ENGINES_LINALG_CUDA_TILES_CUH
#define NF_ENGINES_LINALG_CUDA_TILES_CUH

#include "engines/linalg/cuda/mma.cuh"
#include "engines/linalg/cuda/ops.cuh"

namespace nf::linalg {

constexpr int ROWS = 128;                 /* of a tile */
constexpr int SQUARE = ROWS, NARROW = 32; /* the columns of the two kinds of tile */
constexpr int DEPTH = 16;                 /* terms in a stage of shared memory */

/* A warp's sums are this many tiles of mma wide. A symmetric product leaves out the squares of that
 * side below the diagonal. */
constexpr int ACROSS = 4, STRIP = 8 * ACROSS;

struct plan {
    nf_matrix left, right; /* both with a column for each term */
    nf_matrix to;
    double alpha;
    double *parts; /* (slices, tiles, ROWS, columns); or NULL, to write to `to` */
    int64_t across, tiles, slice_depth;
    int slices, columns;
    bool adds, symmetric;
};

/* gram.cu: a faster way to the parts, for the Gram matrix of a row-major table. It takes whole
 * stages of terms only. */
bool suits_syrk(const nf_gpu *gpu, const plan &job);
nf_status launch_syrk(nf_context *context, const plan &job);

} // namespace nf::linalg

#endif
