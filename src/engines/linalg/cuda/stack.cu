/* The GPU's side of stack_jacobi.h. A block takes as many matrices as fit well in shared memory,
 * and its threads are (lane, column, row). Larger matrices work in global memory. */
#include "engines/linalg/cuda/ops.cuh"

namespace nf::linalg {
namespace {

constexpr int THREADS = 256;

using cell = double;
using lane_mask = bool;

struct crew {
    nf_stack_layout layout;
    double *cells; /* from the thread's lane on */
    nf_block_pair *pairs;
};

#define STEP __device__ inline
#define CELL(i) team->cells[(i)*blockDim.x]
#define OWN CELL
#define EACH(i, count)                                                                             \
    for (int i = threadIdx.z * blockDim.y + threadIdx.y; i < (count); i += blockDim.y * blockDim.z)
#define EACH_ROW(i, count) for (int i = threadIdx.z; i < (count); i += blockDim.z)
#define EACH_COLUMN(i, count) for (int i = threadIdx.y; i < (count); i += blockDim.y)
#define together(team) __syncthreads()
#define any(team, holds) __syncthreads_or(holds)
#define splat double
#define size_of fabs
#define root_of sqrt
#define multiply_add fma
#define choose(holds, chosen, otherwise) ((holds) ? (chosen) : (otherwise))

#include "engines/linalg/stack_jacobi.h"

/* Spare lanes repeat the last matrix, and write the same results. Each lane has its own copy of the
 * pairs. */
template <bool IN_SHARED>
__global__ void __launch_bounds__(THREADS)
    solve_matrices(nf_stack stack, int64_t first, int64_t end, double *spilled) {
    extern __shared__ double shared[];
    const nf_stack_layout layout = nf_layout_of_stack(&stack);
    const int lanes = blockDim.x, pairs = layout.order / 2;
    double *cells =
        IN_SHARED ? shared + lanes * pairs : spilled + int64_t(blockIdx.x) * layout.cell_count;
    const crew team = {layout, cells + threadIdx.x,
                       reinterpret_cast<nf_block_pair *>(shared) + threadIdx.x * pairs};
    for (first += int64_t(blockIdx.x) * lanes; first < end; first += int64_t(gridDim.x) * lanes) {
        const int64_t index = nf_min(first + threadIdx.x, end - 1);
        const double unit = read_matrix(&team, &stack, index);
        if (sweep_all(&team, &stack)) stack.refused[index] = true;
        write_results(&team, &stack, index, unit);
        __syncthreads();
    }
}

int power_of_two_within(int64_t most) {
    int power = 1;
    while (2 * power <= most) power *= 2;
    return power;
}

} // namespace

nf_status solve_stack(nf_context *context, const nf_stack *stack) {
    constexpr int64_t GOOD_SHARED_BYTES = 40 << 10;
    const scope scratch(context);
    const nf_stack_layout layout = nf_layout_of_stack(stack);
    const int64_t count = stack->A.shape[0], multiprocessors = context->gpu->multiprocessors;
    const int64_t pair_bytes = layout.order / 2 * int64_t(sizeof(nf_block_pair));
    const int64_t bytes = layout.cell_count * int64_t(sizeof(double)) + pair_bytes;
    const bool in_shared = bytes <= context->gpu->most_shared_bytes;
    const int lanes = power_of_two_within(
        nf_min(nf_min(THREADS, GOOD_SHARED_BYTES / bytes), count / (2 * multiprocessors)));
    const int columns = power_of_two_within(nf_min(THREADS / lanes, nf_min(WARP, layout.order)));
    const dim3 threads(lanes, columns,
                       power_of_two_within(nf_min(THREADS / lanes / columns, layout.order / 2)));
    const int64_t most_blocks = (in_shared ? 1024 : 2) * multiprocessors;
    double *spilled = nullptr;
    if (!in_shared)
        NF_TRY(allocate(context, nf_min(count, most_blocks) * layout.cell_count, "the matrices",
                        &spilled));
    const int64_t step = nf_ceil_div(count, nf_launches_for(context, nf_stack_gpu_work(&stack->A)));
    for (int64_t first = 0; first < count; first += step) {
        const int64_t end = nf_min(count, first + step);
        NF_TRY(launch_shared(context, in_shared ? solve_matrices<true> : solve_matrices<false>,
                             unsigned(nf_min(nf_ceil_div(end - first, lanes), most_blocks)),
                             threads, size_t(in_shared ? lanes * bytes : pair_bytes), *stack, first,
                             end, spilled));
    }
    return NF_OK;
}

} // namespace nf::linalg
