/* The inner loop of the kernels whose lanes keep K columns and pass over two rows a step.
 *
 * Its limit is the register file, whose two banks each deliver one operand a cycle. A cell's three
 * instructions have seven, so the speed follows from where the compiler puts the values. */
#ifndef NF_ENGINES_ELASTIC_CUDA_TWO_ROWS_CUH
#define NF_ENGINES_ELASTIC_CUDA_TWO_ROWS_CUH

#include "cuda/gpu.cuh"

namespace nf {

/* One step's samples of one channel, or its sums at the edge of a lane. */
template <class T>
struct alignas(2 * sizeof(T)) two_rows {
    T a, b;
};

/* Moves `sums` down two rows, and returns their right edge. `cell(diagonal, side, other_side,
 * second_row, k)` gives a cell's sum from its neighbours.
 *
 * The second row runs one column behind the first, and so frees the register that it fills. Both
 * cells take `a` in the same place, where it need be read only once. */
template <class T, int K, class Cell>
__device__ two_rows<T> pass_two_rows(T (&sums)[K], T diagonal, two_rows<T> left, Cell cell) {
    T before = left.a, a = cell(diagonal, before, sums[0], false, 0), b = left.b;
#pragma unroll
    for (int k = 0; k < K; k++) {
        const int next = (k + 1) % K;
        const T ahead = k + 1 < K ? cell(sums[k], a, sums[next], false, next) : a;
        sums[k] = b = cell(before, a, b, true, k);
        before = a;
        a = ahead;
    }
    return {a, b};
}

template <class T>
__device__ two_rows<T> from_lane_before(two_rows<T> edge) {
    return {__shfl_up_sync(ALL_LANES, edge.a, 1), __shfl_up_sync(ALL_LANES, edge.b, 1)};
}

/* The same bits in another type. */
template <class To, class From>
__device__ To as(From value) {
    static_assert(sizeof(To) == sizeof(From));
    return reinterpret_cast<To &>(value);
}

/* Two places for each thread, whatever the K and type of its callers. */
template <int THREADS>
__device__ float4 &own_place(bool second) {
    __shared__ float4 places[2][THREADS];
    return places[second][threadIdx.x];
}

template <class T, int K>
__device__ float word_of(const T (&values)[K], int k) {
    return k < K ? as<float>(values[k]) : 0;
}

/* sums[at], through shared memory, for the effect on the compiler: the values of a wide store lie
 * in alternate banks. That makes pass_two_rows up to a tenth faster. */
template <int THREADS, class T, int K>
__device__ T sum_at(const T (&sums)[K], int at) {
#pragma unroll
    for (int k = 0; k < K; k += 4)
        own_place<THREADS>(k > at) = {word_of(sums, k), word_of(sums, k + 1), word_of(sums, k + 2),
                                      word_of(sums, k + 3)};
    const float4 wanted = own_place<THREADS>(false);
    return as<T>(at & 2 ? (at & 1 ? wanted.w : wanted.z) : (at & 1 ? wanted.y : wanted.x));
}

/* The same, but all samples get one bank, and all sums the other. */
template <int THREADS, int K>
__device__ float sum_at(const float (&sums)[K], const float (&samples)[K], int at) {
    asm volatile("" : "+r"(at)); /* or every address is kept in a register */
#pragma unroll
    for (int k = 0; k < K; k += 2)
        own_place<THREADS>(k > at) = {samples[k], sums[k], word_of(samples, k + 1),
                                      word_of(sums, k + 1)};
    const float4 wanted = own_place<THREADS>(false);
    return at & 1 ? wanted.w : wanted.y;
}

/* For a value that all lanes share. Knowing so, the compiler leaves the checks for divergence out
 * of the loops that depend on it. */
__device__ inline int uniform(int value) {
    return __shfl_sync(ALL_LANES, value, 0);
}

} // namespace nf

#endif
