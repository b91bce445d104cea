/* Ordering points along a Hilbert curve through the cube round their cloud, so that any run of them
 * lies close together. A key holds the cloud and then the place on the curve, by Skilling's
 * transform (2004), and one radix sort orders all clouds. The order affects no result. */
#include <cub/device/device_radix_sort.cuh>

#include "jobs/sample/cuda/clouds.cuh"

namespace nf::sample {
namespace {

constexpr int THREADS = 1024, WIDEST = NF_WIDEST_GPU_CLOUD;

__device__ float block_max(float value) {
    __shared__ float of_warp[THREADS / WARP];
    value = warp_max(value);
    __syncthreads();
    if (lane_id() == 0) of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    return warp_max(of_warp[lane_id()]);
}

/* From the coarsest bit down, each step turns the finer bits into the frame of their cell. */
template <int WIDTH>
__device__ uint64_t place_on_curve(unsigned (&cell)[WIDTH], int width, int bits) {
    uint64_t gray = 0;
    for (int bit = bits - 1; bit >= 0; bit--) {
        const unsigned finer = (1U << bit) - 1;
#pragma unroll
        for (int axis = 0; axis < WIDTH; axis++) {
            if (axis >= width) break;
            const unsigned is_set = cell[axis] >> bit & 1;
            const unsigned exchanged = is_set ? 0 : (cell[0] ^ cell[axis]) & finer;
            cell[0] ^= is_set ? finer : exchanged;
            cell[axis] ^= exchanged;
            gray = gray << 1 | is_set;
        }
    }
    for (int shift = 1; shift < 64; shift *= 2) gray ^= gray >> shift;
    return gray;
}

/* A block takes a cloud. Coordinates count from its first point, which keeps their digits. */
template <class T, int WIDTH>
__global__ void __launch_bounds__(THREADS)
    make_keys(const T *points, const int64_t *offsets, int width, int bits, uint64_t *keys,
              int *indices) {
    const int64_t first = offsets[blockIdx.x];
    const int count = int(offsets[blockIdx.x + 1] - first);
    points += first * width;
    const auto coordinate = [&](int at, int axis) {
        return axis < width ? float(points[int64_t(at) * width + axis] - points[axis]) : 0;
    };
    float below[WIDTH] = {}, above[WIDTH] = {}, side = 0;
    for (int at = int(threadIdx.x); at < count; at += THREADS)
#pragma unroll
        for (int axis = 0; axis < WIDTH; axis++) {
            below[axis] = max(below[axis], -coordinate(at, axis));
            above[axis] = max(above[axis], coordinate(at, axis));
        }
#pragma unroll
    for (int axis = 0; axis < WIDTH; axis++) {
        below[axis] = block_max(below[axis]);
        side = max(side, below[axis] + block_max(above[axis]));
    }
    const float last_cell = float((1 << bits) - 1), scale = last_cell / side;
    for (int at = int(threadIdx.x); at < count; at += THREADS) {
        unsigned cell[WIDTH];
#pragma unroll
        for (int axis = 0; axis < WIDTH; axis++)
            cell[axis] = unsigned(min((coordinate(at, axis) + below[axis]) * scale, last_cell));
        keys[first + at] =
            uint64_t(blockIdx.x) << (width * bits) | place_on_curve(cell, width, bits);
        indices[first + at] = at;
    }
}

} // namespace

nf_status order_by_hilbert(nf_context *context, const nf_clouds &clouds, const int64_t *offsets,
                           int **order) {
    /* Enough cells to tell points apart though an outlier stretches the cube. */
    constexpr int MOST_BITS = 16;
    const int total = int(clouds.total), width = int(clouds.width);
    const int cloud_bits = int(ceil(log2(double(clouds.count))));
    const int bits = min(MOST_BITS, (63 - cloud_bits) / width);
    uint64_t *keys;
    int *indices;
    NF_TRY(allocate(context, 2 * clouds.total, "ordering the points", &indices));
    const scope held(context);
    NF_TRY(allocate(context, 2 * clouds.total, "ordering the points", &keys));
    NF_TRY(with_real(clouds.measure->dtype, [&](auto real) {
        using T = decltype(real);
        return launch(context, width <= 3 ? make_keys<T, 3> : make_keys<T, WIDEST>,
                      unsigned(clouds.count), THREADS, static_cast<const T *>(clouds.points),
                      offsets, width, bits, keys, indices);
    }));

    cub::DoubleBuffer<uint64_t> both_keys(keys, keys + total);
    cub::DoubleBuffer<int> both_indices(indices, indices + total);
    char *scratch = nullptr;
    size_t bytes = 0;
    const auto sort = [&] {
        return check(context, cub::DeviceRadixSort::SortPairs(
                                  scratch, bytes, both_keys, both_indices, total, 0,
                                  width * bits + cloud_bits, stream_of(context)));
    };
    NF_TRY(sort());
    NF_TRY(allocate(context, int64_t(bytes), "ordering the points", &scratch));
    NF_TRY(sort());
    *order = both_indices.Current();
    return NF_OK;
}

} // namespace nf::sample
