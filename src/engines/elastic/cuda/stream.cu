/* Plans and launches the streaming kernel; stream.cuh tells how it works. */
#include "engines/elastic/cuda/cell.cuh"
#include "engines/elastic/cuda/stream.cuh"

namespace nf {
namespace {

/* Scratch for the rows, and for the columns, each stays under this; larger batches go in parts. */
constexpr double SCRATCH_BYTES = 256e6;

struct stream_plan {
    const stream_variant *variant;
    int group_lanes, strips, rows_per_task;
    double cycles;
};

/* Long tasks waste less on filling their lanes, and short ones less at the end of the launch. */
int rows_per_task(const nf_context *context, const batch &pairs, double warps_per_row,
                  double row_steps, double idle_steps) {
    if (context->plan_for_large_job) return min(pairs.rows.count, 4);
    const double resident_warps = 20.0 * context->gpu->multiprocessors;
    const double steps_per_warp = warps_per_row * pairs.rows.count * row_steps / resident_warps;
    const double steps = fmin(sqrt(3 * idle_steps * steps_per_warp), steps_per_warp);
    const int64_t rows = nf_max(1, llround(steps / row_steps));
    return int(nf_ceil_div(pairs.rows.count, nf_ceil_div(pairs.rows.count, rows)));
}

stream_plan plan_with(const nf_context *context, const batch &pairs,
                      const stream_variant *variant) {
    const nf_pair_measure &measure = pairs.measure;
    const bool banded = measure.radius != NF_NO_RADIUS,
               grouped = variant->mode == stream_mode::groups;
    const int k = variant->columns_per_lane;
    const int64_t lanes = nf_ceil_div(pairs.columns.set.longest, k);
    stream_plan plan = {variant, int(nf_min(lanes, WARP)), int(nf_ceil_div(lanes, WARP)), 1,
                        INFINITY};
    if ((variant->channels != 0 && variant->channels < measure.channels) ||
        (measure.penalty > 0 && !variant->penalised) || (grouped && lanes > WARP) ||
        (banded && variant->mode != stream_mode::banded_strips))
        return plan;
    if (!grouped) plan.group_lanes = WARP;

    const double warps_per_row =
        double(pairs.columns.count) * plan.strips / (WARP / plan.group_lanes);
    const double all_row_steps = steps_of((pairs.rows.set.shortest + pairs.rows.set.longest) / 2);
    const double row_steps =
        banded ? fmin(all_row_steps, double(band_width(pairs) + WARP * k) / 2) : all_row_steps;
    const double idle_steps = plan.group_lanes + 3;
    /* The lengths of listed rows are not known here, so they cannot be laid back to back. */
    const bool gaps = pairs.rows.list && pairs.rows.set.shortest < pairs.rows.set.longest;
    if (!banded && !gaps)
        plan.rows_per_task = rows_per_task(context, pairs, warps_per_row, row_steps, idle_steps);

    /* Reading channels from memory costs about as much as several more of them. */
    const cell_cost cell(measure.dtype == NF_FLOAT32,
                         variant->channels ? variant->channels : 4 * measure.channels + 32,
                         variant->penalised);
    const double instructions = 2 * k * cell.instructions + 3 * variant->channels +
                                (grouped                                ? 24
                                 : variant->mode == stream_mode::strips ? 32
                                                                        : 42);
    const double latency = fmax(instructions, (k + 1) * cell.latency) + 50;
    const double steps = plan.rows_per_task * row_steps + idle_steps;
    const double warps = warps_per_row * double(nf_ceil_div(pairs.rows.count, plan.rows_per_task));
    /* Each strip starts two rounds after the one before it. */
    const double longest_chain =
        plan.rows_per_task * all_row_steps + 2.5 * WARP * (plan.strips - 1);
    plan.cycles = estimate_cycles(context, warps, steps, instructions,
                                  latency * (longest_chain + idle_steps) / steps);
    return plan;
}

stream_plan best_plan(const nf_context *context, const batch &pairs) {
    const stream_variants all = with_real(pairs.measure.dtype, [&](auto real) {
        return stream_variants_of(real, pairs.measure.absolute);
    });
    stream_plan best = plan_with(context, pairs, all.first);
    const auto consider = [&](stream_variants some) {
        for (const stream_variant *variant = some.first; variant < some.past; variant++) {
            const stream_plan plan = plan_with(context, pairs, variant);
            if (plan.cycles < best.cycles) best = plan;
        }
    };
    consider({all.first + 1, all.past});
    if (pairs.measure.dtype == NF_FLOAT32) consider(wide_stream_variants(pairs.measure.absolute));
    return best;
}

__device__ int row_at_step(const stream_job &job, int step) {
    if (!job.starts) return step / steps_of(job.pairs.rows.set.longest);
    int low = 0, high = job.pairs.rows.count;
    while (low < high) {
        const int middle = (low + high + 1) / 2;
        if (job.starts[middle] <= step)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* Whatever is not a sample is a separator. `stream` starts WARP steps before the job's. */
template <class T>
__global__ void write_stream(stream_job job, two_rows<T> *stream, int channels) {
    const batch_side &rows = job.pairs.rows;
    for (int64_t at = first_item(); at < job.plane; at += item_stride()) {
        const int step = int(at - WARP), row = step < 0 ? rows.count : row_at_step(job, step);
        const nf_slot slot = row < rows.count ? rows.slot(row) : nf_slot{};
        const int64_t first =
            row < rows.count ? 2 * int64_t(step - job.start_of(row)) - (2 - slot.length % 2) : -2;
        const auto value = [&](int64_t sample, int channel) {
            if (sample < 0 || sample >= slot.length) return T(channel == 0 ? INFINITY : 0);
            if (channel >= rows.set.channels) return T(0);
            return rows.values<T>(slot)[sample * rows.set.channels + channel];
        };
        for (int channel = 0; channel < channels; channel++)
            stream[channel * job.plane + at] = {value(first, channel), value(first + 1, channel)};
    }
}

template <class T>
__global__ void turn_columns(batch pairs, T *turned) {
    const int64_t pitch = pairs.columns.set.longest, channels = pairs.measure.channels;
    for (int64_t at = first_item(); at < pairs.live_columns() * channels * pitch;
         at += item_stride()) {
        const nf_slot slot = pairs.columns.slot(int(at / pitch / channels));
        const int64_t sample = at % pitch, channel = at / pitch % channels;
        if (sample < slot.length)
            turned[at] = pairs.columns.values<T>(slot)[sample * channels + channel];
    }
}

int64_t turned_values(const batch &pairs, const stream_plan &plan) {
    if (plan.variant->channels != 0) return 0;
    return pairs.columns.count * pairs.measure.channels * pairs.columns.set.longest;
}

template <class T>
__global__ void make_infinite(batch pairs) {
    const int columns = pairs.columns.count;
    for (int64_t at = first_item(); at < int64_t(pairs.rows.count) * columns; at += item_stride())
        *pairs.distance<T>(int(at / columns), int(at % columns)) = T(INFINITY);
}

/* Sets job->starts where lengths differ, and the stream's length in job->edge_pitch. */
nf_status lay_out_rows(nf_context *context, stream_job *job) {
    const batch_side &rows = job->pairs.rows;
    job->edge_pitch = int64_t(rows.count) * steps_of(rows.set.longest);
    if (rows.list || rows.set.shortest == rows.set.longest) return NF_OK;
    int *starts, *on_gpu;
    NF_TRY(nf_alloc(context, NF_CPU, rows.count + 1, sizeof(int), "the lengths", &starts));

    starts[0] = 0;
    for (int row = 0; row < rows.count; row++)
        starts[row + 1] = starts[row] + steps_of(nf_set_host_slot(&rows.set, row).length);
    NF_TRY(upload(context, starts, rows.count + 1, "the lengths", &on_gpu));
    job->starts = on_gpu;
    job->edge_pitch = starts[rows.count];
    return NF_OK;
}

template <class T>
nf_status run_plan(nf_context *context, const batch &pairs, const stream_plan &plan, int channels,
                   int64_t slack_steps) {
    const scope held(context);
    stream_job job = {};
    job.pairs = pairs;
    job.group_lanes = plan.group_lanes;
    job.rows_per_task = plan.rows_per_task;
    job.tasks_per_column = int(nf_ceil_div(pairs.rows.count, plan.rows_per_task));
    job.strips = plan.strips;
    NF_TRY(lay_out_rows(context, &job));
    job.plane = job.edge_pitch + slack_steps;
    two_rows<T> *stream;
    NF_TRY(allocate(context, job.plane * channels, "the stream of series", &stream));
    job.stream = stream + WARP;
    NF_TRY(launch_items(context, write_stream<T>, job.plane, job, stream, channels));
    if (const int64_t count = turned_values(pairs, plan)) {
        T *turned;
        NF_TRY(allocate(context, count, "the stream of series", &turned));
        NF_TRY(launch_items(context, turn_columns<T>, count, pairs, turned));
        job.turned_columns = turned;
    }
    if (pairs.measure.open_ends)
        NF_TRY(launch_items(context, make_infinite<T>,
                            int64_t(pairs.rows.count) * pairs.columns.count, pairs));

    const int64_t tasks = int64_t(pairs.columns.count) * job.tasks_per_column * plan.strips;
    if (plan.variant->mode != stream_mode::groups) {
        NF_TRY(nf_alloc(context, NF_CUDA,
                        plan.strips > 1 ? pairs.columns.count * job.edge_pitch : 0,
                        sizeof(two_rows<T>), "the edges of strips", &job.edges));
        NF_TRY(allocate_zeros(context, tasks + 1, "the edges of strips", &job.counters));
    }
    const int64_t warps = nf_ceil_div(tasks, WARP / plan.group_lanes);
    const int64_t blocks = nf_ceil_div(warps, STREAM_THREADS / WARP);
    /* Strips take their tasks by ticket, so even one pair can be cut into launches. */
    const int64_t least = context->plan_for_large_job ? 1 : context->gpu->multiprocessors;
    const int64_t step =
        job.counters ? nf_max(least, nf_ceil_div(blocks, launches_for(context, pairs))) : blocks;
    for (int64_t done = 0; done < blocks; done += step)
        NF_TRY(launch(context, plan.variant->kernel, unsigned(nf_min(step, blocks - done)),
                      STREAM_THREADS, job));
    return NF_OK;
}

} // namespace

nf_status measure_streamed(nf_context *context, const batch &pairs) {
    const stream_plan plan = best_plan(context, pairs);
    const int channels = int(nf_max(plan.variant->channels, pairs.measure.channels));
    const int64_t row_steps = steps_of(pairs.rows.set.longest);
    /* A warp runs as long as its longest task, and strips read two rounds ahead. */
    const int64_t slack_steps = plan.rows_per_task * row_steps + 5 * WARP;

    const double step_bytes = 2 * double(nf_real_size(pairs.measure.dtype));
    const double steps = double(pairs.rows.count) * double(row_steps);
    const double row_bytes = (steps + double(slack_steps)) * channels * step_bytes +
                             sizeof(int) * (pairs.rows.count + 8.0);
    const double edge_bytes =
        plan.variant->mode == stream_mode::groups
            ? 0
            : pairs.columns.count *
                  ((plan.strips > 1) * steps * step_bytes +
                   sizeof(int) * ceil(1.0 * pairs.rows.count / plan.rows_per_task) * plan.strips);
    const double column_bytes = edge_bytes + double(turned_values(pairs, plan)) * step_bytes / 2;
    const bool too_large =
        fmax(pairs.rows.count > 1 ? row_bytes : 0, column_bytes) > SCRATCH_BYTES ||
        !nf_memory_fits(context, NF_CUDA, row_bytes + column_bytes);
    const bool halve_columns =
        pairs.columns.count > 1 &&
        (pairs.rows.count == 1
             ? column_bytes > 0
             : column_bytes > row_bytes && pairs.columns.count >= pairs.rows.count);
    if (too_large && halve_columns) {
        const int half = pairs.columns.count / 2;
        NF_TRY(measure_streamed(context, pairs.with_columns(0, half)));
        return measure_streamed(context, pairs.with_columns(half, pairs.columns.count - half));
    }
    if (too_large && pairs.rows.count > 1) {
        const int half = pairs.rows.count / 2;
        NF_TRY(measure_streamed(context, pairs.with_rows(0, half)));
        return measure_streamed(context, pairs.with_rows(half, pairs.rows.count - half));
    }
    return with_real(pairs.measure.dtype, [&](auto real) {
        return run_plan<decltype(real)>(context, pairs, plan, channels, slack_steps);
    });
}

} // namespace nf
