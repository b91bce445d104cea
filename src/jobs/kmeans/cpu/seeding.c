/* Greedy k-means++ on the CPU. A candidate c leaves the potential sum of w min(closest, |x - c|^2)
 * over the rows x, and the least wins. Potentials are (trials, tiles), so a draw picks a tile, and
 * then a row in it. */
#include "core/threads.h"
#include "jobs/kmeans/cpu/state.h"

typedef struct round_job {
    const nf_kmeans_job *job;
    const nf_rows *rows;
    const nf_seeding *seeding;
    int64_t task_tiles;
} round_job;

static void pack_points(const nf_kmeans_job *job, const nf_seeding *seeding, int count) {
    nf_kmeans_cpu *cpu = job->state;
    cpu->points.k = count;
    const nf_points points = nf_points_at(job, seeding->points);
    for (int64_t at = 0; at < nf_round_up(count, NF_DIRECT_GROUP); at++)
        (void)cpu->center_packing->point(&points, nf_min(at, count - 1),
                                         (nf_group_form){NF_DIRECT_GROUP, false}, 1, at,
                                         cpu->points.values);
}

/* What try_points does for a whole tile, in float64. Each trial's sum goes to its first lane. */
static void try_exactly(const round_job *round, const void *values, int count, float *closest,
                        const double *weights, double *potentials) {
    const nf_kmeans_job *job = round->job;
    const nf_kmeans_cpu *cpu = job->state;
    for (int64_t point = 0; point < cpu->points.k; point++) {
        double errors[NF_TILE_ROWS], sum = 0;
        cpu->row_kernels->errors(values, count, job->d, round->seeding->points + point * job->d,
                                 NULL, errors);
        for (int at = 0; at < count; at++) {
            const float error = nf_in_seeding_units(job, errors[at]);
            const float lowered = error < closest[at] ? error : closest[at];
            if (point == 0) closest[at] = lowered;
            sum += weights[at] * lowered;
        }
        if (point == 0) continue;
        double *lanes = potentials + (point - 1) * cpu->filter->panel_rows;
        memset(lanes, 0, (size_t)cpu->filter->panel_rows * sizeof *lanes);
        lanes[0] = sum;
    }
}

/* Runs the packed points over a tile, numbered in the rows. Its last panel may be short, so it
 * works on padded copies: `closest` and `weights`, which come back filled. */
static void try_tile(const round_job *round, int64_t tile, int worker, float *closest,
                     double *weights, double *potentials) {
    const nf_kmeans_job *job = round->job;
    const nf_kmeans_cpu *cpu = job->state;
    const nf_rows *rows = round->rows;
    const int64_t first = tile * NF_TILE_ROWS, left = rows->count - first;
    const int count = (int)nf_min(NF_TILE_ROWS, left), panel_rows = cpu->filter->panel_rows;
    const int32_t last = (int32_t)nf_min(left - 1, INT32_MAX);
    int32_t picks[NF_TILE_ROWS + NF_MOST_PANEL_ROWS];
    for (int32_t at = 0; at < (int32_t)NF_COUNT_OF(picks); at++) picks[at] = at < last ? at : last;
    memcpy(closest, rows->closest + first, (size_t)count * sizeof *closest);
    for (int at = 0; at < count; at++) weights[at] = nf_row_weight(job, rows, first + at);
    for (int at = count; at < NF_TILE_ROWS; at++) weights[at] = closest[at] = 0;
    if (job->seeding_unit != 0) {
        try_exactly(round, nf_row_values(job, rows, first), count, closest, weights, potentials);
        return;
    }

    float *panel = cpu->workers[worker].panel;
    const nf_points points = nf_points_at(job, nf_row_values(job, rows, first));
    for (int at = 0; at < count; at += panel_rows) {
        cpu->row_packing->panel(&points, picks + at, (nf_column_range){0, job->d}, panel);
        cpu->filter->try_points(&cpu->points, panel, weights + at, closest + at, at > 0,
                                potentials);
    }
}

static nf_status try_tiles(void *argument, int64_t task, int worker) {
    const round_job *round = argument;
    const nf_kmeans_cpu *cpu = round->job->state;
    const nf_rows *rows = round->rows;
    const int64_t end = nf_min(nf_tiles_of(rows->count), (task + 1) * round->task_tiles);
    const int64_t panel_rows = cpu->filter->panel_rows, all_tiles = nf_tiles_of(round->job->n);
    _Alignas(64) float closest[NF_TILE_ROWS];
    _Alignas(64) double weights[NF_TILE_ROWS], lanes[NF_MOST_TRIALS * NF_MOST_PANEL_ROWS];
    for (int64_t tile = task * round->task_tiles; tile < end; tile++) {
        const int64_t first = tile * NF_TILE_ROWS;
        try_tile(round, tile, worker, closest, weights, lanes);
        memcpy(rows->closest + first, closest,
               (size_t)nf_min(NF_TILE_ROWS, rows->count - first) * sizeof *closest);
        for (int64_t trial = 0; trial < round->seeding->trials; trial++) {
            double sums[4] = {0};
            for (int64_t lane = 0; lane < panel_rows; lane += 4)
                for (int at = 0; at < 4; at++) sums[at] += lanes[trial * panel_rows + lane + at];
            round->seeding->potentials[trial * all_tiles + rows->first / NF_TILE_ROWS + tile] =
                (sums[0] + sums[2]) + (sums[1] + sums[3]);
        }
    }
    return NF_OK;
}

nf_status nf_cpu_try_candidates(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                                const nf_seeding *seeding) {
    enum { TASK_COLUMNS = 256 };
    round_job round = {job, rows, seeding, nf_ceil_div(TASK_COLUMNS, job->d + 4)};
    const int64_t tasks = nf_ceil_div(nf_tiles_of(rows->count), round.task_tiles);
    const double seconds = nf_seconds_to_read((double)rows->count * (double)(job->d + 4));
    pack_points(job, seeding, 1 + seeding->trials);
    return nf_parallel_for(context, nf_kmeans_workers(context, job, tasks, seconds), tasks,
                           try_tiles, &round);
}

nf_status nf_cpu_choose(nf_context *context, const nf_kmeans_job *job, const nf_seeding *seeding,
                        double *center) {
    (void)context;
    const size_t bytes = (size_t)job->d * sizeof *center;
    const int best = nf_choose_candidate(seeding, nf_tiles_of(job->n));
    memcpy(center, seeding->points + (1 + best) * job->d, bytes);
    for (int point = 0; point <= seeding->trials; point++)
        memcpy(seeding->points + point * job->d, center, bytes);
    return NF_OK;
}

static nf_status draw_one(void *argument, int64_t trial, int worker) {
    const round_job *round = argument;
    const nf_kmeans_job *job = round->job;
    const nf_draw draw = round->seeding->draws[trial];
    const int64_t tile = draw.place - round->rows->first / NF_TILE_ROWS;
    if (tile < 0 || tile >= nf_tiles_of(round->rows->count)) return NF_OK;

    float closest[NF_TILE_ROWS];
    double potentials[NF_TILE_ROWS];
    try_tile(round, tile, worker, closest, potentials, NULL);
    for (int at = 0; at < NF_TILE_ROWS; at++) potentials[at] *= closest[at];
    const int64_t at = nf_draw_among(potentials, NF_TILE_ROWS, draw.passed).place;
    if (at == NF_NOWHERE) return NF_OK;
    const void *row = nf_row_values(job, round->rows, tile * NF_TILE_ROWS + at);
    for (int64_t column = 0; column < job->d; column++)
        round->seeding->points[(1 + trial) * job->d + column] =
            nf_get_real(row, job->dtype, column);
    return NF_OK;
}

nf_status nf_cpu_draw(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                      const nf_seeding *seeding) {
    round_job round = {job, rows, seeding, 1};
    const double seconds = nf_seconds_to_read((double)(seeding->trials * NF_TILE_ROWS * job->d));
    pack_points(job, seeding, 1);
    return nf_parallel_for(context, nf_kmeans_workers(context, job, seeding->trials, seconds),
                           seeding->trials, draw_one, &round);
}
