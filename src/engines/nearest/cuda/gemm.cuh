/* The GEMM filter's main loop, over an epilogue. For files that are CUDA_NATIVE.
 *
 * On compute capability 9.0 it runs by wgmma. One producer thread streams the operands into two
 * ring buffers in shared memory, by bulk copies (TMA). Two warpgroups take 64 rows each and
 * ping-pong: one runs its epilogue while the other multiplies. Where the epilogue is
 * the longer part, each group multiplies its next span during it. Other GPUs take mma.cuh.
 *
 * An epilogue serves two rows of a tile, and is made of (job, *job.stats, row_pair, shared, place):
 *   job      extends `operands` with `stats`, `row_terms` and this block's own_spans()
 *   shared   what the EPILOGUES of a block need in shared memory, each at its `place`
 *   span     extends lane_span, and is loaded ahead of the products
 *   take(span, products), for each span; then finish(job), whose sum goes to report(job, sum) */
#ifndef NF_ENGINES_NEAREST_CUDA_GEMM_CUH
#define NF_ENGINES_NEAREST_CUDA_GEMM_CUH

#include <stdlib.h>
#include <type_traits>

#include "engines/nearest/cuda/mma.cuh"

namespace nf::gemm {

constexpr int GROUP_THREADS = 128, GROUP_ROWS = 64;
constexpr int SLOTS = 4, SLOT_OCTETS = 8;

template <int TILE>
struct ring {
    uint4 slots[SLOTS][SLOT_OCTETS * TILE];
    uint64_t filled[SLOTS], emptied[SLOTS];
    uint64_t padding[8]; /* to 128 bytes */
};

struct rings {
    ring<ROW_TILE> rows;
    ring<COLUMN_TILE> columns;
};

template <class Epilogue>
struct shared_memory : rings {
    typename Epilogue::shared own;
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

__device__ inline void open_barrier(uint64_t &barrier, int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address_of(&barrier)),
                 "r"(arrivals));
}

__device__ inline void await(uint64_t &barrier, unsigned parity) {
    asm volatile("{ .reg .pred done;\n"
                 "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                 "@!done bra again; }" ::"r"(address_of(&barrier)),
                 "r"(parity)
                 : "memory");
}

/* A ring's slots are used in turns, counted from 0. */
template <int TILE>
__device__ void fill_slot(ring<TILE> &buffer, unsigned turn, const uint4 *from, int octets) {
    const unsigned slot = turn % SLOTS, filled = address_of(&buffer.filled[slot]);
    const unsigned bytes = unsigned(octets) * TILE * sizeof(uint4);
    await(buffer.emptied[slot], (turn / SLOTS + 1) % 2);
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(filled), "r"(bytes)
                 : "memory");
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1], %2, [%3];" ::"r"(address_of(buffer.slots[slot])),
                 "l"(from), "r"(bytes), "r"(filled)
                 : "memory");
}

/* Waits for a slot, and describes it to wgmma from `first_row` on: the address, the step to the
 * next octet, and the step to the next eight rows, all in units of 16 bytes. */
template <int TILE>
__device__ uint64_t take_slot(ring<TILE> &buffer, unsigned turn, int first_row) {
    await(buffer.filled[turn % SLOTS], turn / SLOTS % 2);
    const unsigned address = (address_of(buffer.slots[turn % SLOTS] + first_row) & 0x3ffff) / 16;
    return uint64_t(8) << 32 | (unsigned(TILE) << 16 | address);
}

template <int TILE>
__device__ void release_slot(ring<TILE> &buffer, unsigned turn) {
    if (lane_id() == 0)
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(
                         address_of(&buffer.emptied[turn % SLOTS]))
                     : "memory");
}

#define NF_FOUR_SUMS(at) "+f"(sums[at]), "+f"(sums[at + 1]), "+f"(sums[at + 2]), "+f"(sums[at + 3])
#define NF_SIXTEEN_SUMS(at)                                                                        \
    NF_FOUR_SUMS(at), NF_FOUR_SUMS(at + 4), NF_FOUR_SUMS(at + 8), NF_FOUR_SUMS(at + 12)
#define NF_SPAN_SUMS(at)                                                                           \
    NF_SIXTEEN_SUMS(at), NF_SIXTEEN_SUMS(at + 16), NF_SIXTEEN_SUMS(at + 32),                       \
        NF_SIXTEEN_SUMS(at + 48)
#define NF_ALL_SUMS NF_SPAN_SUMS(0), NF_SPAN_SUMS(64)

#define NF_SPAN_NAMES                                                                              \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "                       \
    "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "             \
    "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "             \
    "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"

using tile_products = float[TILE_SPANS * SPAN_PRODUCTS];

__device__ inline void start_product(tile_products &sums, uint64_t rows, uint64_t columns,
                                     int adds) {
    asm volatile("{ .reg .pred adds; setp.ne.b32 adds, %130, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {" NF_SPAN_NAMES
                 ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76"
                 ", %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, %89"
                 ", %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102"
                 ", %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115"
                 ", %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
                 "}, %128, %129, adds, 1, 1, 0, 0; }"
                 : NF_ALL_SUMS
                 : "l"(rows), "l"(columns), "r"(adds));
}

template <int STEPS>
__device__ void start_products(tile_products &sums, uint64_t rows, uint64_t columns, bool adds) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int step = 0; step < STEPS; step++)
        start_product(sums, rows + 2 * ROW_TILE * step, columns + 2 * COLUMN_TILE * step,
                      adds || step > 0);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

using span_products = float[SPAN_PRODUCTS];

/* The same for one span, and all its depth. */
template <int STEPS>
__device__ void start_span(span_products &sums, uint64_t rows, uint64_t columns) {
    asm volatile("wgmma.fence.sync.aligned;" : NF_SPAN_SUMS(0)::"memory");
#pragma unroll
    for (int step = 0; step < STEPS; step++)
        asm volatile("{ .reg .pred adds; setp.ne.b32 adds, %66, 0;\n"
                     "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" NF_SPAN_NAMES
                     "}, %64, %65, adds, 1, 1, 0, 0; }"
                     : NF_SPAN_SUMS(0)
                     : "l"(rows + 2 * ROW_TILE * step), "l"(columns + 2 * COLUMN_TILE * step),
                       "r"(step));
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

__device__ inline void await_span(span_products &sums) {
    asm volatile("wgmma.wait_group.sync.aligned 0;" : NF_SPAN_SUMS(0)::"memory");
}

/* Barriers 1 and 2 let a group start on a tile of columns once the other has started on this many
 * of its slots. */
constexpr int LEADING_SLOTS = 2;

__device__ inline void await_turn(int group) {
    asm volatile("bar.sync %0, %1;" ::"r"(1 + group), "n"(EPILOGUES) : "memory");
}

__device__ inline void pass_turn(int group) {
    asm volatile("bar.arrive %0, %1;" ::"r"(2 - group), "n"(EPILOGUES) : "memory");
}

/* If a tile of rows fits in its ring, it stays there for all columns. */
__device__ inline bool rows_stay(const operands &job) {
    return job.octets <= SLOTS * SLOT_OCTETS;
}

__device__ inline void produce(const operands &job, span_range own, rings &shared) {
    unsigned row_turn = 0, column_turn = 0;
    for (int tile = int(blockIdx.x); tile * ROW_TILE < job.count; tile += int(gridDim.x)) {
        const uint4 *rows = job.rows + int64_t(tile) * job.octets * ROW_TILE,
                    *columns = job.columns + int64_t(own.first) * SPAN * job.octets;
        for (int span = own.first; span < own.end; span += TILE_SPANS) {
#pragma unroll 1
            for (int octet = 0; octet < job.octets; octet += SLOT_OCTETS) {
                const int octets = min(SLOT_OCTETS, job.octets - octet);
                if (span == own.first || !rows_stay(job))
                    fill_slot(shared.rows, row_turn++, rows + octet * ROW_TILE, octets);
                fill_slot(shared.columns, column_turn++, columns, octets);
                columns += octets * COLUMN_TILE;
            }
        }
    }
}

class deep_multiplier {
  public:
    __device__ deep_multiplier(const operands &products, rings &buffers, int own_group)
        : job(products), shared(buffers), group(own_group) {
        if (group == 1) pass_turn(group);
    }

    __device__ ~deep_multiplier() {
        if (group == 0) await_turn(group);
    }

    /* Takes a tile of rows through the spans. */
    template <class Epilogue>
    __device__ void run(const typename Epilogue::job &own, span_range spans, Epilogue &epilogue) {
        for (int span = spans.first; span < spans.end; span += TILE_SPANS) {
            const typename Epilogue::span terms = {own, span};
            multiply(products_, span + TILE_SPANS >= spans.end || !rows_stay(job));
            const typename Epilogue::span further = {own, min(span + 1, spans.end - 1)};
            epilogue.take(terms, products_);
            if (span + 1 < spans.end) epilogue.take(further, products_ + SPAN_PRODUCTS);
        }
    }

  private:
    const operands &job;
    rings &shared;
    int group;
    unsigned row_turn = 0, column_turn = 0;
    tile_products products_ = {};

    __device__ void release(unsigned slots_back, bool rows_leave) const {
        release_slot(shared.columns, column_turn - slots_back);
        if (rows_leave) release_slot(shared.rows, row_turn - slots_back);
    }

    __device__ void multiply(tile_products &sums, bool rows_leave) {
        const int lead =
            min(LEADING_SLOTS, (job.octets - 1) / SLOT_OCTETS + 1) * SLOT_OCTETS - SLOT_OCTETS;
        const unsigned first_row_turn = row_turn;
        await_turn(group);
        int octet = 0;
        if (job.octets >= SLOT_OCTETS) {
            asm volatile("" : NF_ALL_SUMS::"memory");
#pragma unroll 1
            do {
                const uint64_t rows = take_slot(shared.rows, row_turn++, group * GROUP_ROWS);
                start_products<SLOT_OCTETS / 2>(
                    sums, rows, take_slot(shared.columns, column_turn++, 0), octet > 0);
                if (octet == lead) pass_turn(group);
                asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
                if (octet > 0) release(2, rows_leave);
                octet += SLOT_OCTETS;
            } while (octet + SLOT_OCTETS <= job.octets);
            asm volatile("wgmma.wait_group.sync.aligned 0;" : NF_ALL_SUMS::"memory");
            release(1, rows_leave);
        }
        if (octet < job.octets) {
            const uint64_t rows = take_slot(shared.rows, row_turn++, group * GROUP_ROWS);
            const uint64_t columns = take_slot(shared.columns, column_turn++, 0);
            if (octet == lead) pass_turn(group);
#pragma unroll 1
            for (int done = 0; octet + done < job.octets; done += 2) {
                start_products<1>(sums, rows + done * ROW_TILE, columns + done * COLUMN_TILE,
                                  octet + done > 0);
                asm volatile("wgmma.wait_group.sync.aligned 0;" : NF_ALL_SUMS::"memory");
            }
            release(1, rows_leave);
        }
        if (!rows_leave) row_turn = first_row_turn;
    }
};

/* For tiles of STEPS times 16 values. They take one slot or two, which then lie side by side. */
template <int STEPS>
class shallow_multiplier {
  public:
    __device__ shallow_multiplier(const operands &, rings &shared, int group)
        : shared_(shared), first_row_(group * GROUP_ROWS) {}

    template <class Epilogue>
    __device__ void run(const typename Epilogue::job &job, span_range spans, Epilogue &epilogue) {
        using terms = typename Epilogue::span;
        const uint64_t rows = take(shared_.rows, row_turn_, first_row_);
        uint64_t columns = take(shared_.columns, column_turn_, 0);
        terms even_terms = {job, spans.first};
        start_span<STEPS>(even_, rows, columns);
        await_span(even_);
        for (int span = spans.first;; span += TILE_SPANS) {
            const terms odd_terms = {job, min(span + 1, spans.end - 1)};
            start_span<STEPS>(odd_, rows, columns + SPAN);
            epilogue.take(even_terms, even_);
            await_span(odd_);
            release(shared_.columns, column_turn_);
            if (span + TILE_SPANS >= spans.end) {
                release(shared_.rows, row_turn_);
                if (span + 1 < spans.end) epilogue.take(odd_terms, odd_);
                return;
            }
            even_terms = {job, span + TILE_SPANS};
            columns = take(shared_.columns, column_turn_, 0);
            start_span<STEPS>(even_, rows, columns);
            epilogue.take(odd_terms, odd_);
            await_span(even_);
        }
    }

  private:
    static constexpr bool HAS_TWO_SLOTS = 2 * STEPS > SLOT_OCTETS;

    template <int TILE>
    __device__ uint64_t take(ring<TILE> &buffer, unsigned turn, int first_row) const {
        if (HAS_TWO_SLOTS) (void)take_slot(buffer, turn + 1, first_row);
        return take_slot(buffer, turn, first_row);
    }

    template <int TILE>
    __device__ void release(ring<TILE> &buffer, unsigned &turn) const {
        release_slot(buffer, turn++);
        if (HAS_TWO_SLOTS) release_slot(buffer, turn++);
    }

    rings &shared_;
    int first_row_;
    unsigned row_turn_ = 0, column_turn_ = 0;
    span_products even_ = {}, odd_ = {};
};

template <class Multiplier, class Epilogue>
__device__ void consume(const typename Epilogue::job &job, shared_memory<Epilogue> &shared) {
    const int warp = __shfl_sync(ALL_LANES, int(threadIdx.x) / WARP, 0); /* known to be uniform */
    const int step = int(gridDim.x) * ROW_TILE;
    const auto stats = *job.stats;
    const span_range spans = job.own_spans();
    Multiplier multiplier(job, shared, warp * WARP_ROWS / GROUP_ROWS);
    int total = 0;
    row_pair rows(job.row_terms, int(blockIdx.x) * ROW_TILE + warp * WARP_ROWS);
    for (int first = int(blockIdx.x) * ROW_TILE; first < job.count; first += step) {
        Epilogue epilogue(job, stats, rows, shared.own, int(threadIdx.x));
        if (first + step < job.count) rows = {job.row_terms, first + step + warp * WARP_ROWS};
        multiplier.run(job, spans, epilogue);
        total += epilogue.finish(job);
    }
    Epilogue::report(job, total);
}

#endif

/* STEPS is 0 for any depth. */
template <class Epilogue, int STEPS>
__global__ void __launch_bounds__(EPILOGUES + GROUP_THREADS, 1)
    gemm_filter_wgmma([[maybe_unused]] const __grid_constant__ typename Epilogue::job job) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    extern __shared__ __align__(128) unsigned char bytes[];
    auto &shared = *reinterpret_cast<shared_memory<Epilogue> *>(bytes);
    if (threadIdx.x < SLOTS) {
        open_barrier(shared.rows.filled[threadIdx.x], 1);
        open_barrier(shared.columns.filled[threadIdx.x], 1);
        open_barrier(shared.rows.emptied[threadIdx.x], EPILOGUES / WARP);
        open_barrier(shared.columns.emptied[threadIdx.x], EPILOGUES / WARP);
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    if (is_abandoned(job.abandoned)) return;
    if (threadIdx.x >= EPILOGUES) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (threadIdx.x == EPILOGUES) produce(job, job.own_spans(), shared);
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        consume<std::conditional_t<(STEPS > 0), shallow_multiplier<STEPS>, deep_multiplier>>(
            job, shared);
    }
#endif
}

template <class Epilogue, int STEPS>
auto wgmma_kernel(int octets) {
    if constexpr (STEPS > 0)
        if (octets != 2 * STEPS) return wgmma_kernel<Epilogue, STEPS - 1>(octets);
    return gemm_filter_wgmma<Epilogue, STEPS>;
}

/* The spans are cut into `pieces`, which the job's own_spans tells apart by blockIdx.y.
 * Multiplying ahead pays only if the epilogue IS_LONG. */
template <class Epilogue, bool IS_LONG = false>
nf_status run_gemm(nf_context *context, const typename Epilogue::job &job, int pieces = 1) {
    const int64_t tiles = nf_ceil_div(job.count, ROW_TILE);
    const auto by_wgmma = wgmma_kernel < Epilogue, IS_LONG ? SLOT_OCTETS : 0 > (job.octets);
    if (context->avoids_wgmma || getenv("NEARFAR_NO_WGMMA") || compiled_for(by_wgmma) != 90) {
        const double products = double(job.count) * job.spans * SPAN * job.octets * 8;
        const int64_t step = nf_ceil_div(tiles, nf_launches_for(context, {0, 0, 0, products, 0}));
        const auto kernel = gemm_filter_mma<Epilogue>;
        for (int64_t first = 0; first < tiles; first += step)
            NF_TRY(launch_shared(
                context, kernel, dim3(unsigned(nf_min(step, tiles - first)), pieces), MMA_THREADS,
                stages_for(compiled_for(kernel)) * sizeof(mma_stage), job, int(first)));
        return NF_OK;
    }
    /* Blocks see a cancel only as they start, so each takes no more than about 50 ms. */
    constexpr double MOST_BLOCK_OCTETS = 1e6;
    const int64_t at_once = context->plan_for_large_job ? 2 : context->gpu->multiprocessors;
    const double octets = double(tiles) * job.spans * (job.octets + SLOT_OCTETS);
    const int64_t waves = 1 + int64_t(octets / double(at_once) / MOST_BLOCK_OCTETS);
    return launch_shared(context, by_wgmma, dim3(unsigned(nf_min(tiles, waves * at_once)), pieces),
                         EPILOGUES + GROUP_THREADS, sizeof(shared_memory<Epilogue>), job);
}

} // namespace nf::gemm

#endif
