/* The barcode ops on the GPU; ops.h has the recurrences. A thread is a barcode, so a warp reads a
 * row of the table, and a block takes one probe or one span of events at a time. */
#include "cuda/gpu.cuh"
#include "jobs/barcodes/ops.h"

namespace nf {
namespace {

constexpr int THREADS = 128, WIDTH = 2 * NF_BAND + 1;
using sum_type = unsigned long long;

/* In floats, which hold these whole numbers exactly and have twice the integers' lanes. */
__global__ void __launch_bounds__(THREADS)
    confusion_kernel(nf_state_table table, const nf_level_probe *probes, int horizon,
                     sum_type *sums, const int *abandoned) {
    __shared__ float2 probe[NF_MOST_STATES + 2 * NF_BAND]; /* level, skip */
    const nf_level_probe &given = probes[blockIdx.x];
    for (int at = threadIdx.x; at < table.states + 2 * NF_BAND; at += THREADS)
        probe[at] = make_float2(given.padded[at].level, given.padded[at].skip);
    if (is_abandoned(abandoned)) return;
    sum_type sum = 0;
    for (int barcode = blockIdx.y * THREADS + threadIdx.x; barcode < table.count;
         barcode += gridDim.y * THREADS) {
        const nf_state_row *rows = nf_rows_of(&table, barcode);
        float band[WIDTH];
#pragma unroll
        for (int k = 0; k < WIDTH; k++) band[k] = k == NF_BAND ? 0 : float(NF_OUTSIDE_BAND);
#pragma unroll
        for (int k = NF_BAND + 1; k < WIDTH; k++) band[k] = band[k - 1] + probe[k - 1].y;
#pragma unroll 9
        for (int i = 0; i < table.states; i++) {
            const float level = rows[i].levels[lane_id()], skip = rows[i].skips[lane_id()];
#pragma unroll
            for (int k = 0; k < WIDTH; k++) {
                const float2 other = probe[i + k];
                const float difference = level - other.x;
                const float warp = fmaf(difference, difference, float(NF_WARP_COST));
                float best = fmaf(difference, difference, band[k]);
                if (k + 1 < WIDTH) best = fminf(best, band[k + 1] + fminf(warp, skip));
                if (k > 0) best = fminf(best, band[k - 1] + fminf(warp, other.y));
                band[k] = best;
            }
        }
        if (barcode != given.own)
            sum += nf_confusion(min(int(band[NF_BAND]), int(NF_OUTSIDE_BAND)), horizon);
    }
    sum = lanes_sum(sum);
    if (lane_id() == 0) atomicAdd(sums + blockIdx.x, sum);
}

nf_status upload_table(nf_context *context, const nf_state_table *table, nf_state_table *copied) {
    *copied = *table;
    return upload(context, table->rows, nf_table_rows(table), "the expected signals",
                  &copied->rows);
}

nf_status sum_confusion(nf_context *context, const nf_state_table *table,
                        const nf_level_probe *probes, int64_t count, int horizon, uint64_t *sums) {
    constexpr int BARCODES_PER_THREAD = 8;
    const scope held(context);
    nf_state_table kit;
    nf_level_probe *candidates;
    sum_type *found;
    NF_TRY(upload_table(context, table, &kit));
    NF_TRY(upload(context, probes, count, "the candidates", &candidates));
    NF_TRY(allocate_zeros(context, count, "the candidates", &found));
    const dim3 blocks(unsigned(count),
                      unsigned(nf_ceil_div(table->count, THREADS * BARCODES_PER_THREAD)));
    NF_TRY(launch(context, confusion_kernel, blocks, THREADS, kit, candidates, horizon, found,
                  context->gpu->abandoned));
    return download(context, reinterpret_cast<sum_type *>(sums), found, count);
}

/* (level - l)^2 weight + step 2^16 is (weight l + linear) l + constant: two multiply-adds. */
struct alignas(16) expanded_event {
    int weight, linear, constant;
    short stay, entry;
};

constexpr int STATE_STEP = 4;

/* The states lie in registers. There are more than ROOM - STEP of them. */
template <int ROOM, int STEP>
__global__ void __launch_bounds__(THREADS)
    viterbi_kernel(nf_state_table table, const nf_event *pool, const nf_event_span *spans,
                   sum_type *fits, int16_t *found, const int *abandoned) {
    __shared__ expanded_event events[THREADS];
    __shared__ int exits[THREADS];
    const nf_event_span span = spans[blockIdx.x];
    if (is_abandoned(abandoned) || span.count == 0) return;
    const int barcode = blockIdx.y * THREADS + threadIdx.x;
    const bool is_busy = barcode - lane_id() < table.count;
    const nf_state_row *rows = nf_rows_of(&table, is_busy ? barcode : 0);
    int levels[ROOM], skips[ROOM], costs[ROOM], best = INT16_MAX, end = 0;
#pragma unroll
    for (int s = 0; s < ROOM; s++) {
        levels[s] = rows[min(s, table.states - 1)].levels[lane_id()];
        skips[s] = rows[min(s, table.states - 1)].skips[lane_id()];
        costs[s] = NF_UNREACHED;
    }
    for (int first = 0; first < span.count; first += THREADS) {
        const int count = min(THREADS, span.count - first);
        __syncthreads();
        if (threadIdx.x < count) {
            const nf_event event = pool[span.first + first + threadIdx.x];
            const int weighted = event.weight * event.level;
            events[threadIdx.x] = {event.weight, -2 * weighted,
                                   weighted * event.level + event.step * 65536, event.stay,
                                   event.entry};
            exits[threadIdx.x] = event.exit;
        }
        __syncthreads();
        for (int t = 0; is_busy && t < count; t++) {
            const expanded_event event = events[t];
            int arrive = event.entry;
#pragma unroll
            for (int s = 0; s < ROOM; s++) {
                if (s > ROOM - STEP && s >= table.states) break;
                const int emitted =
                    (event.weight * levels[s] + event.linear) * levels[s] + event.constant;
                const int cost = costs[s];
                costs[s] = min(cost + event.stay, arrive + (emitted >> 16));
                arrive = min(arrive + skips[s], cost);
            }
            if (arrive + exits[t] < best) end = first + t;
            best = min(best, arrive + exits[t]);
        }
    }
    if (!is_busy) return;
    if (found) found[blockIdx.x * nf_round_up(table.count, NF_BLOCK) + barcode] = int16_t(best);
    const sum_type fit = barcode < table.count ? nf_pack_fit(best, barcode, end) : UINT64_MAX;
    const sum_type least = ~warp_max(~fit);
    if (lane_id() == 0) atomicMin(fits + blockIdx.x, least);
}

/* Usual lengths get a close fit, and the rest a few kernels. */
template <int ROOM = 16, int STEP = 16>
auto viterbi_kernel_for(int states) {
    constexpr int NEXT = ROOM < 40 ? STATE_STEP : 12;
    if constexpr (ROOM < NF_MOST_STATES)
        if (states > ROOM) return viterbi_kernel_for<ROOM + NEXT, NEXT>(states);
    return viterbi_kernel<ROOM, STEP>;
}

int64_t cost_count(const nf_viterbi_work *work) {
    return work->costs ? work->count * nf_round_up(work->table->count, NF_BLOCK) : 0;
}

nf_status start_viterbi(nf_context *context, nf_viterbi_work *work) {
    const sum_type worst = UINT64_MAX;
    nf_state_table kit;
    nf_event *pool;
    nf_event_span *spans;
    sum_type *fits;
    int16_t *costs = nullptr;
    NF_TRY(upload_table(context, work->table, &kit));
    NF_TRY(upload(context, work->pool, work->pool_size, "the events", &pool));
    NF_TRY(upload(context, work->spans, work->count, "the events", &spans));
    NF_TRY(allocate(context, work->count, "the scores", &fits));
    NF_TRY(fill(context, fits, work->count, &worst, sizeof worst));
    if (work->costs) NF_TRY(allocate_zeros(context, cost_count(work), "the scores", &costs));
    const dim3 blocks(unsigned(work->count), unsigned(nf_ceil_div(kit.count, THREADS)));
    work->pending_fits = fits;
    work->pending_costs = costs;
    return launch(context, viterbi_kernel_for(kit.states), blocks, THREADS, kit, pool, spans, fits,
                  costs, context->gpu->abandoned);
}

nf_status finish_viterbi(nf_context *context, const nf_viterbi_work *work) {
    NF_TRY(download(context, work->fits, static_cast<uint64_t *>(work->pending_fits), work->count));
    return download(context, work->costs, static_cast<int16_t *>(work->pending_costs),
                    cost_count(work));
}

} // namespace

const nf_barcode_ops *barcode_ops() {
    static const nf_barcode_ops ops = {sum_confusion, start_viterbi, finish_viterbi};
    return &ops;
}

} // namespace nf
