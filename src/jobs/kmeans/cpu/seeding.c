/* The passes of k-means++ on the CPU. Lowering and listing both want the points that are nearer to
 * a row x than its `closest`. That is the GEMM filter with a threshold epilogue:
 *
 *     (|x|^2 - closest) / 2 - x.c <= -|c|^2 / 2,
 *
 * with the rows in panels, and the squares shrunk by the error bound. The pairs that pass are
 * measured in float64. */
#include "core/memory.h"
#include "core/progress.h"
#include "core/threads.h"
#include "engines/nearest/margins.h"
#include "jobs/kmeans/cpu/state.h"

enum { BATCH_GAINS = 256 };

/* A worker's tile of rows. */
typedef struct tile {
    int count;
    int64_t first; /* in the rows, or in the sample */
    const char *values;
    int32_t picks[NF_TILE_ROWS + 2 * NF_MOST_PANEL_ROWS];
    double closest[NF_TILE_ROWS];
    float squares[NF_TILE_ROWS];
    float *panels;
    nf_gain gains[BATCH_GAINS];
    int gain_count;
    int64_t measured, misses; /* pairs that passed; and those that did so in vain */
} tile;

typedef struct pass {
    nf_context *context;
    const nf_kmeans_job *job;
    const nf_rows *rows;
    const double *points;
    int64_t point_count;
    double *potentials;             /* when lowering */
    const nf_seed_listing *listing; /* or NULL */
    int64_t count;                  /* of the rows that it takes */
    int64_t task_rows;              /* a tile, or a part of one if there are few */

    const nf_product_kernels *products; /* NULL if all pairs are measured */
    int64_t depth;                      /* in words, with a panel's biases */
    int64_t panels_at_once;
    float error;
    float *groups, *limits;
    tile *tiles;
} pass;

static float bias_of(const pass *own, const tile *rows, int at) {
    static const double BEYOND_ALL = 0x1p120;
    const double scale = own->job->frame.scale, cutoff = rows->closest[at] * scale * scale;
    if (at >= rows->count || rows->closest[at] == 0) return (float)BEYOND_ALL;
    const double underflow = (double)own->job->d * 16 * FLT_MIN;
    return (float)(((1 - own->error) * rows->squares[at] - underflow -
                    (1 + own->error) * (cutoff < BEYOND_ALL ? cutoff : BEYOND_ALL)) /
                   2);
}

static void pack_panel(const pass *own, tile *rows, int first, float *floats, float *biases) {
    const nf_kmeans_cpu *cpu = own->job->state;
    const int64_t d = own->job->d;
    const int size = own->products->panel_rows;
    const nf_points points = nf_points_at(own->job, rows->values);
    if (!own->products->quantize) floats = biases + size;
    cpu->row_packing->panel(&points, rows->picks + first, (nf_column_range){0, d}, floats);
    own->products->square(floats, d, false, rows->squares + first);
    if (own->products->quantize)
        own->products->quantize(floats, rows->squares + first, d, biases + size);
    for (int at = 0; at < size; at++) biases[at] = bias_of(own, rows, first + at);
}

static void hand_in_gains(const pass *own, tile *rows) {
    nf_gains *gains = own->listing->gains;
    const int64_t first = __atomic_fetch_add(&gains->count, rows->gain_count, __ATOMIC_RELAXED);
    if (first + rows->gain_count <= gains->room)
        memcpy(gains->items + first, rows->gains, (size_t)rows->gain_count * sizeof(nf_gain));
    rows->gain_count = 0;
}

/* Returns whether the row's `closest` fell. */
static bool measure_pair(const pass *own, tile *rows, int at, int64_t point) {
    const nf_kmeans_job *job = own->job;
    const nf_kmeans_cpu *cpu = job->state;
    double distance;
    cpu->row_kernels->errors(rows->values +
                                 (size_t)(rows->picks[at] * job->d) * nf_real_size(job->dtype),
                             1, job->d, own->points + point * job->d, NULL, &distance);
    rows->measured++;
    if (distance >= rows->closest[at]) {
        rows->misses++;
    } else if (own->listing) {
        rows->gains[rows->gain_count++] = (nf_gain){(int32_t)point, (int32_t)(rows->first + at),
                                                    (float)(distance / rows->closest[at])};
        if (rows->gain_count == BATCH_GAINS) hand_in_gains(own, rows);
    } else {
        rows->closest[at] = distance;
        return true;
    }
    return false;
}

/* Runs a group of points over the packed panels, which start at row `first` of the tile. */
static void filter_group(const pass *own, tile *rows, int first, int64_t panels, int64_t point) {
    const nf_kmeans_cpu *cpu = own->job->state;
    const int size = own->products->panel_rows;
    nf_threshold_job test;
    test.group = own->groups + point * (own->depth - 1);
    test.panels = rows->panels;
    test.d = own->job->d;
    test.limits = own->limits + point;
    for (int64_t panel = 0; (panel = own->products->find(&test, panel, panels)) < panels; panel++) {
        for (unsigned members = test.passing; members; members &= members - 1) {
            const int member = __builtin_ctz(members);
            for (unsigned lanes = cpu->filter->within(test.scores[member], test.limits[member]);
                 lanes; lanes &= lanes - 1) {
                const int lane = __builtin_ctz(lanes), at = first + (int)panel * size + lane;
                if (measure_pair(own, rows, at, point + member))
                    rows->panels[panel * own->depth * size + lane] = bias_of(own, rows, at);
            }
        }
    }
}

static nf_status filter_tile(const pass *own, tile *rows, int worker) {
    const nf_kmeans_cpu *cpu = own->job->state;
    const int size = own->products->panel_rows;
    for (int first = 0; first < rows->count; first += (int)own->panels_at_once * size) {
        const int64_t panels = nf_min(own->panels_at_once, nf_ceil_div(rows->count - first, size));
        for (int panel = 0; panel < panels; panel++)
            pack_panel(own, rows, first + panel * size, cpu->workers[worker].panel,
                       rows->panels + panel * own->depth * size);
        for (int64_t point = 0; point < own->point_count; point += own->products->group.size)
            filter_group(own, rows, first, panels, point);
        NF_TRY(nf_progress_add(own->context, worker, 0));
    }
    return NF_OK;
}

static void open_tile(const pass *own, int64_t first, tile *rows) {
    const nf_sampled_row *sample = own->listing ? own->listing->sample : NULL;
    rows->count = (int)nf_min(own->task_rows, own->count - first);
    rows->first = sample ? own->listing->first + first : first;
    const int64_t first_row = sample ? sample[rows->first].row - own->rows->first : first;
    rows->values = nf_row_values(own->job, own->rows, first_row);
    for (int at = 0; at < rows->count; at++) {
        rows->picks[at] =
            sample ? (int32_t)(sample[rows->first + at].row - sample[rows->first].row) : at;
        rows->closest[at] =
            sample ? sample[rows->first + at].closest : own->rows->closest[first + at];
    }
    for (int at = rows->count; at < (int)NF_COUNT_OF(rows->picks); at++)
        rows->picks[at] = rows->picks[rows->count - 1];
}

static void sum_potential(const pass *own, int64_t first) {
    const nf_rows *rows = own->rows;
    double sums[4] = {0};
    for (int64_t at = first; at < nf_min(first + NF_TILE_ROWS, own->count); at++)
        sums[at % 4] += nf_row_weight(own->job, rows, at) * rows->closest[at];
    own->potentials[(rows->first + first) / NF_TILE_ROWS] =
        (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void close_lowered_tile(const pass *own, const tile *rows) {
    memcpy(own->rows->closest + rows->first, rows->closest, (size_t)rows->count * sizeof(double));
    if (own->task_rows == NF_TILE_ROWS) sum_potential(own, rows->first);
}

static nf_status take_tile(void *argument, int64_t task, int worker) {
    const pass *own = argument;
    const nf_kmeans_cpu *cpu = own->job->state;
    tile *rows = &own->tiles[worker];
    open_tile(own, task * own->task_rows, rows);
    if (own->products) {
        if (own->products->enter) own->products->enter();
        const nf_status status = filter_tile(own, rows, worker);
        if (own->products->leave) own->products->leave();
        NF_TRY(status);
    } else {
        cpu->row_kernels->lower(rows->values, rows->count, own->job->d, own->points,
                                own->point_count, rows->closest);
    }
    if (own->listing)
        hand_in_gains(own, rows);
    else
        close_lowered_tile(own, rows);
    return NF_OK;
}

static nf_status pack_group(void *argument, int64_t group, int worker) {
    (void)worker;
    const pass *own = argument;
    const nf_kmeans_cpu *cpu = own->job->state;
    const nf_group_form form = own->products->group;
    const nf_points points = nf_points_at(own->job, own->points);
    for (int64_t at = group * form.size; at < (group + 1) * form.size; at++) {
        const double square = cpu->center_packing->point(&points, nf_min(at, own->point_count - 1),
                                                         form, -1, at, own->groups);
        own->limits[at] =
            at < own->point_count ? (float)((own->error - 1) * square / 2) : -INFINITY;
    }
    return NF_OK;
}

static nf_status open_filter(nf_context *context, pass *own, int *workers) {
    enum { LEAST_INT8_POINTS = 32, CACHED_WORDS = 1 << 16 };
    const char *what = "the start";
    const nf_kmeans_cpu *cpu = own->job->state;
    const int64_t d = own->job->d;
    if (own->point_count >= LEAST_INT8_POINTS && !cpu->seeds_in_float32)
        own->products = nf_int8_kernels_for(context->isa, d);
    if (!own->products) own->products = nf_product_kernels_for(context->isa);
    own->depth = nf_words_of(own->products->group, d) + 1;
    /* The scores' error, doubled, and the squares' come to at most this share of the squares. */
    own->error = 3 * nf_gemm_error((double)d);

    const int64_t size = own->products->group.size, groups = nf_ceil_div(own->point_count, size);
    NF_TRY(nf_alloc(context, NF_CPU, groups * size * (own->depth - 1), sizeof(float), what,
                    &own->groups));
    NF_TRY(nf_alloc(context, NF_CPU, groups * size, sizeof(float), what, &own->limits));
    const int64_t panel_rows = own->products->panel_rows;
    own->panels_at_once = nf_min(NF_TILE_ROWS, CACHED_WORDS / own->depth) / panel_rows;
    if (own->panels_at_once == 0 || !nf_memory_fits(context, NF_CPU, 4.0 * CACHED_WORDS))
        own->panels_at_once = 1;
    const int64_t words = own->panels_at_once * panel_rows * own->depth;
    *workers = nf_workers_with_room(context, *workers, (double)words * sizeof(float));
    for (int worker = 0; worker < *workers; worker++)
        NF_TRY(nf_alloc(context, NF_CPU, words, sizeof(float), what, &own->tiles[worker].panels));
    const double seconds = 4 * nf_seconds_to_read((double)(own->point_count * d));
    return nf_parallel_for(context, nf_workers_for(context, groups, seconds), groups, pack_group,
                           own);
}

static nf_status run_pass(pass *own, bool filters) {
    enum { PAIRS_PER_MISS = 24, MISSES_PER_HIT = 8 }; /* where int8 stops paying */
    nf_context *context = own->context;
    nf_kmeans_cpu *cpu = own->job->state;
    const int64_t d = own->job->d;
    const double pairs = (double)own->count * (double)own->point_count;
    int workers = nf_kmeans_workers(context, own->job, nf_ceil_div(own->count, NF_MOST_PANEL_ROWS),
                                    pairs * (double)(d + 4) / 40e9 +
                                        nf_seconds_to_read((double)(own->count * (d + 16))));
    for (own->task_rows = NF_TILE_ROWS;
         own->task_rows > NF_MOST_PANEL_ROWS && own->count < 2 * (workers - 1) * own->task_rows;)
        own->task_rows /= 2;
    workers = nf_workers_with_room(context, workers, 4 * sizeof(tile));
    const nf_scope scope = nf_scope_open(context);
    NF_TRY(nf_alloc_zeros(context, workers, sizeof(tile), "the start", &own->tiles));
    if (filters) NF_TRY(open_filter(context, own, &workers));
    NF_TRY(
        nf_parallel_for(context, workers, nf_ceil_div(own->count, own->task_rows), take_tile, own));
    for (int64_t first = 0; !own->listing && own->task_rows < NF_TILE_ROWS && first < own->count;
         first += NF_TILE_ROWS)
        sum_potential(own, first);
    int64_t excess = 0;
    for (const tile *rows = own->tiles; rows < own->tiles + workers; rows++)
        excess += rows->misses - MISSES_PER_HIT * (rows->measured - rows->misses);
    if (filters && own->products->quantize && (double)excess > pairs / PAIRS_PER_MISS)
        cpu->seeds_in_float32 = true;
    nf_scope_close(context, scope);
    return NF_OK;
}

nf_status nf_cpu_lower(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                       const nf_lowering *lowering) {
    enum { MOST_DIRECT_TERMS = 384, FEW_POINTS = 8 };
    pass own = {context,
                job,
                rows,
                lowering->points,
                lowering->count,
                lowering->potentials,
                .count = rows->count};
    const bool is_narrow =
        job->d <= NF_MOST_TRANSPOSED_D && lowering->count * job->d <= MOST_DIRECT_TERMS;
    return run_pass(&own, !is_narrow && lowering->count > FEW_POINTS);
}

/* Picks have 32 bits, so a pass takes no rows that lie farther apart. */
nf_status nf_cpu_list(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                      const nf_seed_listing *listing) {
    for (nf_seed_listing part = *listing; part.first < listing->end; part.first = part.end) {
        part.end = listing->end;
        while (part.sample[part.end - 1].row - part.sample[part.first].row > INT32_MAX) part.end--;
        pass own = {context,
                    job,
                    rows,
                    part.points,
                    part.count,
                    .listing = &part,
                    .count = part.end - part.first};
        NF_TRY(run_pass(&own, true));
    }
    return NF_OK;
}
