/* The columns of a pair are cut into strips, and each kernel takes one strip of several pairs. */
#ifndef NF_JOBS_SOFT_DTW_CUDA_STRIP_CUH
#define NF_JOBS_SOFT_DTW_CUDA_STRIP_CUH

#include "cuda/gpu.cuh"
#include "jobs/soft_dtw/ops.h"

namespace nf {

template <class T>
struct soft_strip {
    int pairs, n, m, channels, low, high;
    int column, columns; /* the strip's first, and how many it has */
    int row, rows;       /* those where it meets the band */
    const T *x, *y;
    T *losses, *x_gradient, *y_gradient;

    /* With several channels: (pairs, most_rows, width) costs, which the backward pass replaces by
     * the derivatives E. */
    T *cells;
    int most_rows, width;
    const int *abandoned; /* or NULL */

    __device__ T *cells_of(int pair, int own_row) const {
        return cells + (int64_t(pair) * most_rows + own_row) * width;
    }
};

/* channels.cu: fills the cells with costs; and adds what their derivatives give to the gradients.
 */
template <class T>
nf_status find_costs(nf_context *context, const soft_strip<T> &strip);
template <class T>
nf_status add_gradients(nf_context *context, const soft_strip<T> &strip);

} // namespace nf

#endif
