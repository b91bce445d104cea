/* The assignment step on the CPU, with Hamerly's bounds (2010). Each row keeps one float, its gap:
 * a lower bound on how much farther its second centre is than its first. Each pass subtracts the
 * drift of its own centre and the largest drift of another. Only rows whose gap reaches 0 are
 * gathered into panels and filtered again. */
#include "core/memory.h"
#include "core/threads.h"
#include "engines/nearest/margins.h"
#include "jobs/kmeans/cpu/state.h"

/* Covers the rounding of a norm or a drift, in float64 and then to float32. */
static const double ROUNDED_UP = 1 + 0x1p-20;

/* Returns its squared norm. */
static double pack_center(const nf_kmeans_job *job, int64_t at) {
    const nf_kmeans_cpu *cpu = job->state;
    const nf_points centers = nf_points_at(job, job->centers);
    const nf_center_pack *low = &cpu->int8_centers;
    if (low->products) {
        const nf_group_form form = low->products->group;
        (void)cpu->center_packing->point(&centers, at, form, -1, at, low->values);
        low->int8_sizes[at][0] = nf_int8_term(form, job->d, low->values, at, NF_INT8_NORM);
        low->int8_sizes[at][1] = nf_int8_term(form, job->d, low->values, at, NF_INT8_RESIDUAL);
    }
    if (nf_uses_gemm(job))
        return cpu->center_packing->point(&centers, at, cpu->centers.products->group, -1, at,
                                          cpu->centers.values);
    const int64_t copies = cpu->filter->direct_copies, count = job->d * copies;
    float framed[NF_MOST_DIRECT_D] = {0};
    const double squared_norm =
        cpu->center_packing->point(&centers, at, (nf_group_form){1, false}, 1, 0, framed);
    for (int64_t place = 0; place < count; place++)
        cpu->centers.values[at * count + place] = framed[place / copies];
    return squared_norm;
}

static double drift_to(const nf_kmeans_job *job, const double *center, double *previous_centers) {
    const nf_kmeans_cpu *cpu = job->state;
    double squared;
    cpu->center_kernels->errors(previous_centers, 1, job->d, center, NULL, &squared);
    memcpy(previous_centers, center, (size_t)job->d * sizeof *center);
    return sqrt(squared) * job->frame.scale;
}

enum { CENTERS_PER_TASK = 48 }; /* whole groups of any filter */

static nf_status pack_some_centers(void *argument, int64_t task, int worker) {
    (void)worker;
    const nf_kmeans_job *job = argument;
    const nf_kmeans_cpu *cpu = job->state;
    const int64_t d = job->d, end = nf_min(job->k, (task + 1) * CENTERS_PER_TASK);
    for (int64_t at = task * CENTERS_PER_TASK; at < end; at++) {
        const double *center = job->centers + at * d;
        const double squared_norm = pack_center(job, at);
        cpu->centers.biases[at] = (float)(squared_norm / 2);
        cpu->drifts[2 * at] =
            cpu->previous_centers ? drift_to(job, center, cpu->previous_centers + at * d) : 0;
        cpu->drifts[2 * at + 1] = sqrt(squared_norm);
    }
    return NF_OK;
}

nf_status nf_cpu_set_centers(nf_context *context, const nf_kmeans_job *job) {
    nf_kmeans_cpu *cpu = job->state;
    nf_kmeans_job shared = *job;
    const int64_t tasks = nf_ceil_div(job->k, CENTERS_PER_TASK);
    const double seconds = 4 * nf_seconds_to_read((double)job->k * (double)job->d);
    NF_TRY(nf_parallel_for(context, nf_kmeans_workers(context, job, tasks, seconds), tasks,
                           pack_some_centers, &shared));

    double largest = 0, second = 0, least_norm = INFINITY, most_norm = 0;
    for (int64_t at = 0; at < job->k; at++) {
        second = fmax(second, fmin(largest, cpu->drifts[2 * at]));
        largest = fmax(largest, cpu->drifts[2 * at]);
        least_norm = fmin(least_norm, cpu->drifts[2 * at + 1]);
        most_norm = fmax(most_norm, cpu->drifts[2 * at + 1]);
    }
    for (int64_t at = 0; at < job->k; at++) {
        const double own = cpu->drifts[2 * at];
        cpu->losses[at] =
            (float)((own + (own == largest ? second : largest)) * ROUNDED_UP) + NF_UNDERFLOW;
    }
    if (cpu->centers.error > NF_SMALL_ERROR) least_norm = most_norm;
    cpu->centers.least_norm = cpu->int8_centers.least_norm =
        (float)(least_norm * ROUNDED_UP) + NF_UNDERFLOW;
    cpu->centers.most_norm = cpu->int8_centers.most_norm =
        (float)(most_norm * ROUNDED_UP) + NF_UNDERFLOW;
    for (int worker = 0; worker < cpu->worker_count; worker++) cpu->workers[worker].moved = 0;
    return NF_OK;
}

/* Applies moves to the clusters' sums; rows are numbered from `first`. Returns how many of them
 * have weight. */
static int64_t move_rows(const nf_kmeans_job *job, const nf_rows *rows, int64_t first,
                         const nf_row_move *moves, int64_t count, int worker) {
    const nf_kmeans_cpu *cpu = job->state;
    if (count == 0) return 0;
    const int64_t clusters = worker % cpu->copies * job->k;
    uint64_t *sums = cpu->sums + clusters * nf_sums_per_cluster(&job->grid, job->d);
    const void *values = nf_row_values(job, rows, first);
    const double *weights = rows->weights ? rows->weights + first : NULL;
    if (!cpu->locks) cpu->row_kernels->transfer(job, values, weights, moves, count, sums);
    for (int64_t side = 0; cpu->locks && side < 2 * count; side++) {
        nf_row_move half = moves[side / 2];
        *(side % 2 ? &half.to : &half.from) = NF_NO_LABEL;
        const int32_t cluster = side % 2 ? half.from : half.to;
        if (cluster == NF_NO_LABEL) continue;
        bool *lock = cpu->locks + clusters + cluster;
        for (int64_t turn = 0; __atomic_test_and_set(lock, __ATOMIC_ACQUIRE); turn++)
            nf_relax(turn);
        cpu->row_kernels->transfer(job, values, weights, &half, 1, sums);
        __atomic_clear(lock, __ATOMIC_RELEASE);
    }
    int64_t weightless = 0;
    for (int64_t at = 0; weights && at < count; at++)
        weightless += nf_row_weight(job, rows, first + moves[at].row) == 0;
    return count - weightless;
}

nf_status nf_cpu_reseed(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                        int64_t row, int32_t label) {
    (void)context;
    float *gaps = rows->own;
    const int64_t at = row - rows->first;
    if (gaps) gaps[at] = 0;
    (void)move_rows(job, rows, at, &(nf_row_move){0, rows->labels[at], label}, 1, 0);
    rows->labels[at] = label;
    for (int64_t column = 0; column < job->d; column++)
        job->centers[label * job->d + column] =
            nf_get_real(rows->values, job->dtype, at * job->d + column);
    return NF_OK;
}

enum { MOST_TASK_ROWS = 4096, MOVES_PER_BATCH = 256 };

typedef struct labelling {
    const nf_kmeans_job *job;
    const nf_rows *rows;
    int64_t task_rows;
    bool has_gaps;
} labelling;

/* Labels `count` picks, numbered from `first`. Lists those that move, and returns their number. */
static int64_t label_panel(const labelling *pass, int64_t first, const int32_t *picks, int count,
                           nf_kmeans_worker *own, nf_row_move *moves) {
    const nf_kmeans_job *job = pass->job;
    const nf_rows *rows = pass->rows;
    nf_assignments found;
    nf_assign_panel(job, nf_row_values(job, rows, first), picks, count, own, &found);

    int32_t *labels = rows->labels + first;
    if (!job->keeps_sums) {
        for (int lane = 0; lane < count; lane++) labels[picks[lane]] = found.nearest[lane];
        return 0;
    }
    /* Branch-free, since which rows move is unpredictable. */
    float *gaps = (float *)rows->own + first;
    int64_t moved = 0;
    for (int lane = 0; lane < count; lane++) {
        const nf_row_move move = {picks[lane], labels[picks[lane]], found.nearest[lane]};
        gaps[move.row] = found.gaps[lane];
        labels[move.row] = move.to;
        moves[moved] = move;
        moved += move.to != move.from;
    }
    return moved;
}

static nf_status label_some(void *argument, int64_t task, int worker) {
    const labelling *pass = argument;
    const nf_kmeans_cpu *cpu = pass->job->state;
    const nf_rows *rows = pass->rows;
    const int64_t first = task * pass->task_rows, panel_rows = cpu->filter->panel_rows;
    int32_t picks[MOST_TASK_ROWS + NF_SPARE_PICKS];
    int64_t count = nf_min(pass->task_rows, rows->count - first), moved = 0;
    if (pass->has_gaps)
        count = cpu->filter->shrink_gaps(rows->labels + first, cpu->losses, count,
                                         (float *)rows->own + first, picks);
    else
        for (int32_t at = 0; at < count; at++) picks[at] = at;
    if (count == 0) return NF_OK;

    for (int64_t at = count; at < count + 2 * panel_rows; at++) picks[at] = picks[count - 1];
    const nf_product_kernels *low = cpu->int8_centers.products;
    if (low && low->enter) low->enter();
    /* Rows move in batches, but while they are still in a cache. */
    nf_row_move moves[MOVES_PER_BATCH + NF_MOST_PANEL_ROWS];
    for (int64_t done = 0, listed = 0; done < count; done += panel_rows) {
        listed += label_panel(pass, first, picks + done, (int)nf_min(panel_rows, count - done),
                              &cpu->workers[worker], moves + listed);
        if (done + panel_rows < count && listed * pass->job->d < MOVES_PER_BATCH) continue;
        moved += move_rows(pass->job, rows, first, moves, listed, worker);
        listed = 0;
    }
    if (low && low->leave) low->leave();
    cpu->workers[worker].moved += moved;
    return NF_OK;
}

nf_status nf_cpu_label(nf_context *context, const nf_kmeans_job *job, nf_rows *rows) {
    enum { TASKS_PER_WORKER = 8 };
    static const double MOST_TASK_SECONDS = 0.01;
    labelling pass = {job, rows, .has_gaps = rows->own != NULL};
    if (!rows->own && job->keeps_sums)
        NF_TRY(nf_alloc(context, NF_CPU, rows->count, sizeof(float), "the bounds", &rows->own));

    const double row_seconds =
        (double)job->k * (double)(job->d + 8) / 40e9 + nf_seconds_to_read((double)job->d + 4);
    const int workers =
        nf_kmeans_workers(context, job, nf_ceil_div(rows->count, NF_MOST_PANEL_ROWS),
                          row_seconds * (double)rows->count);
    const int64_t wanted = nf_min(rows->count / ((int64_t)workers * TASKS_PER_WORKER),
                                  (int64_t)(MOST_TASK_SECONDS / row_seconds));
    pass.task_rows = nf_min(MOST_TASK_ROWS, nf_round_up(wanted + 1, NF_MOST_PANEL_ROWS));
    return nf_parallel_for(context, workers, nf_ceil_div(rows->count, pass.task_rows), label_some,
                           &pass);
}
