/* A batch of pairs for the GPU to measure. */
#ifndef NF_DATA_BATCH_CUH
#define NF_DATA_BATCH_CUH

#include "cuda/gpu.cuh"
#include "data/pairs.h"

namespace nf {

/* Item i is position list[i] of the set or, without a list, position i. */
struct batch_side {
    nf_series_set set;
    const int *list;
    int count;

    __device__ nf_slot slot(int item) const {
        return nf_set_slot(&set, list ? list[item] : item);
    }

    template <class T>
    __device__ const T *values(nf_slot of) const {
        return static_cast<const T *>(set.values) + of.start * set.channels;
    }
};

/* Every row against every column. Lists and `live` are on the GPU, so that one kernel can choose
 * the work of the next without the host. */
struct batch {
    nf_pair_measure measure;
    batch_side rows, columns;
    const int *live; /* if set, only the first *live - live_skipped columns count */
    int live_skipped;
    bool upper; /* only pairs with row < column + upper_shift are needed */
    int upper_shift;
    void *distances;
    int64_t pitch;
    const int *abandoned;

    __device__ int live_columns() const {
        if (*abandoned) return 0;
        return live ? min(*live - live_skipped, columns.count) : columns.count;
    }

    __device__ int rows_needed(int column) const {
        return upper ? min(rows.count, column + upper_shift) : rows.count;
    }

    template <class T>
    __device__ T *distance(int row, int column) const {
        return static_cast<T *>(distances) + row * pitch + column;
    }

    template <class T>
    __device__ T finished(T sum) const {
        return measure.root ? sqrt(sum) : sum;
    }

    batch with_rows(int64_t first, int64_t count) const;
    batch with_columns(int64_t first, int64_t count) const;
};

batch batch_of(const nf_context *context, const nf_pair_block &block);

/* The first position of the run of similar lengths that ends before `end`. The run is made
 * longer until it holds `least_samples`. */
int64_t similar_lengths_from(const nf_series_set &set, int64_t end, double ratio,
                             double least_samples);

} // namespace nf

#endif
