/* |x - p|^2 in float32, from a tile of rows x of any width to a few points p, one row a thread.
 * Both are row-major, and are framed on their way into shared memory. */
#ifndef NF_JOBS_KMEANS_CUDA_TILE_CUH
#define NF_JOBS_KMEANS_CUDA_TILE_CUH

#include "jobs/kmeans/cuda/state.cuh"

namespace nf::kmeans {

constexpr int TILE_POINTS = 12;

/* Columns pass through shared memory in chunks. Summing each on its own keeps the error small. */
constexpr int CHUNK_QUADS = 4, CHUNK_COLUMNS = 4 * CHUNK_QUADS;

inline float tile_error(int64_t d) {
    return nf_direct_error(double(CHUNK_COLUMNS + nf_ceil_div(d, CHUNK_COLUMNS)));
}

struct tile_distances {
    float to[TILE_POINTS];
    float squared_norm;
};

/* `row_at(place)` names the tile's rows; `points` has `count` rows, up to TILE_POINTS, unframed. */
template <class T, class RowAt>
__device__ tile_distances measure_tile(const framed_rows<T> &rows, RowAt row_at,
                                       const double *points, int count) {
    constexpr int ROWS_AT_ONCE = THREADS / CHUNK_QUADS, POINTS_AT_ONCE = 4;
    __shared__ float4 staged_rows[THREADS][CHUNK_QUADS + 1]; /* padded against bank conflicts */
    __shared__ float4 staged_points[TILE_POINTS][CHUNK_QUADS];
    const int own = int(threadIdx.x), own_quad = own % CHUNK_QUADS, own_point = own / CHUNK_COLUMNS;
    const int64_t quads = quads_of(rows.d);

    int64_t fetched_rows[CHUNK_QUADS];
#pragma unroll
    for (int at = 0; at < CHUNK_QUADS; at++)
        fetched_rows[at] = row_at(at * ROWS_AT_ONCE + own / CHUNK_QUADS);
    float4 fetched[CHUNK_QUADS] = {};
    float fetched_point;
    const auto fetch = [&](int64_t first_quad) {
        const int64_t column = 4 * first_quad + own % CHUNK_COLUMNS;
        fetched_point = own_point < count && column < rows.d
                            ? float(points[own_point * rows.d + column] * double(rows.scale) -
                                    double(rows.origin[column]))
                            : 0;
        if (first_quad + own_quad >= quads) return;
#pragma unroll
        for (int at = 0; at < CHUNK_QUADS; at++)
            fetched[at] = rows.quad(fetched_rows[at], first_quad + own_quad);
    };

    tile_distances sums = {};
    fetch(0);
    for (int64_t first_quad = 0; first_quad < quads; first_quad += CHUNK_QUADS) {
        __syncthreads();
#pragma unroll
        for (int at = 0; at < CHUNK_QUADS; at++)
            staged_rows[at * ROWS_AT_ONCE + own / CHUNK_QUADS][own_quad] = fetched[at];
        if (own_point < TILE_POINTS) (&staged_points[0][0].x)[own] = fetched_point;
        __syncthreads();
        fetch(first_quad + CHUNK_QUADS);

        tile_distances chunk = {};
#pragma unroll
        for (int quad = 0; quad < CHUNK_QUADS; quad++) {
            if (first_quad + quad >= quads) break;
            const float4 x = staged_rows[own][quad];
            chunk.squared_norm = add_squares(x, chunk.squared_norm);
#pragma unroll
            for (int point = 0; point < TILE_POINTS; point++) {
                if (point % POINTS_AT_ONCE == 0 && point >= count) break;
                chunk.to[point] = add_squares(x - staged_points[point][quad], chunk.to[point]);
            }
        }
        sums.squared_norm += chunk.squared_norm;
#pragma unroll
        for (int point = 0; point < TILE_POINTS; point++) sums.to[point] += chunk.to[point];
    }
    return sums;
}

} // namespace nf::kmeans

#endif
