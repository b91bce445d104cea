/* The streaming kernel, for DTW without a band: D[i, j] = cost + min(diagonal, up, left).
 *
 * A group of lanes takes one column series: each lane keeps K of its samples, and the running row
 * of sums over them, in registers. The row series stream past, back to back, two rows a step, each
 * lane one step behind the lane before it, from which it gets its left edge by a shuffle. Two rows
 * a step let the sums be updated in place, and halve the overhead.
 *
 * Each series in the stream starts with one or two separator rows of infinity, so that its length
 * is even. They reset the sums at no cost, and tell a lane that a result is ready.
 *
 * A column series too long for a warp is cut into strips, one a warp. A strip passes its right
 * edge to the next through memory, and that one follows closely, so one long pair keeps many
 * warps busy. Bands too wide for the band kernel are strips too, which skip the rows outside the
 * band and mask its borders. */
#ifndef NF_ENGINES_ELASTIC_CUDA_STREAM_CUH
#define NF_ENGINES_ELASTIC_CUDA_STREAM_CUH

#include "engines/elastic/cuda/batch.cuh"
#include "engines/elastic/cuda/two_rows.cuh"

namespace nf {

constexpr int STREAM_THREADS = 64;

__host__ __device__ inline int steps_of(int64_t length) {
    return int(length / 2 + 1);
}

struct stream_job {
    batch pairs;

    const void *stream; /* two_rows; WARP steps before it, and a task's worth after, are readable */
    int64_t plane;      /* steps from one channel to the next */
    const int *starts;  /* each row series' first step; NULL gives each room for the longest */

    const void *turned_columns; /* (columns, channels, longest), for any number of channels */

    int group_lanes;
    int rows_per_task, tasks_per_column;

    int strips;
    void *edges; /* two_rows (columns, edge_pitch) */
    int64_t edge_pitch;
    int *counters; /* zeros: the next ticket, then the steps that each task has passed on */

    __device__ int start_of(int row) const {
        return starts ? starts[row] : row * steps_of(pairs.rows.set.longest);
    }
};

enum class stream_mode { groups, strips, banded_strips };

struct stream_variant {
    void (*kernel)(stream_job);
    stream_mode mode;
    int columns_per_lane;
    int channels; /* in registers, fewer being padded with zeros; 0 for any number, in memory */
    bool penalised;
};

struct stream_variants {
    const stream_variant *first, *past;
};

stream_variants stream_variants_of(float, bool absolute);
stream_variants stream_variants_of(double, bool absolute);
stream_variants wide_stream_variants(bool absolute); /* more in float32 */

} // namespace nf

#endif
