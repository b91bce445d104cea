/* The CPU's k-means ops and their state, and the passes that need no filter: range scan, means and
 * inertia. Each copy of the exact sums is (k, limbs, d + 1), as in sums.h. */
#include "core/memory.h"
#include "core/threads.h"
#include "engines/nearest/margins.h"
#include "jobs/kmeans/cpu/state.h"
#include "jobs/kmeans/sphere.h"

NF_DEFINE_DISPATCH(nf_row_kernels, nf_row_kernels_for)
NF_DEFINE_FLOAT_DISPATCH(nf_panel_kernels, nf_panel_kernels_for)

int nf_kmeans_workers(nf_context *context, const nf_kmeans_job *job, int64_t tasks,
                      double seconds) {
    const nf_kmeans_cpu *cpu = job->state;
    return nf_workers_for(context, nf_min(tasks, cpu->worker_count), seconds);
}

/* ---- State ---- */

static int worker_count(nf_context *context, const nf_kmeans_job *job) {
    enum { WIDE = 4096 };
    const int64_t least_rows = NF_MOST_PANEL_ROWS * (job->d < WIDE ? 4L : 1L);
    return (int)nf_min(nf_thread_count(context), nf_ceil_div(job->n, least_rows));
}

/* Each copy must be merged in every iteration, so it should serve many rows. */
static int copies_of_sums(nf_context *context, const nf_kmeans_job *job) {
    enum { ROWS_PER_CLUSTER = 64 };
    return (int)nf_max(1, nf_min(worker_count(context, job), job->n / job->k / ROWS_PER_CLUSTER));
}

static int64_t padded_k(const nf_kmeans_job *job) {
    return job->k + 2 * (int64_t)NF_LARGEST_GROUP;
}

static int64_t floats_per_worker(const nf_kmeans_job *job) {
    return NF_MOST_PANEL_ROWS * (job->d + (nf_uses_gemm(job) ? 1 + padded_k(job) : 0)) + 2 * job->k;
}

static nf_memory_needs needs(nf_context *context, const nf_kmeans_job *job) {
    const double sums = job->keeps_sums ? copies_of_sums(context, job) * (double)job->k *
                                              (double)nf_sums_per_cluster(&job->grid, job->d)
                                        : 0;
    const double centers = (double)padded_k(job) * (double)(job->d + 16);
    /* k-means++ runs on as many workers as have room for their rows. */
    const int64_t seeding = NF_MOST_PANEL_ROWS * (2 * job->d + 128);
    const double scratch =
        worker_count(context, job) * (double)(floats_per_worker(job) + 8) + (double)seeding;
    return (nf_memory_needs){.fixed = 8 * sums + 14 * centers + 4 * scratch,
                             .bytes_per_row = 4,
                             .most_rows = INT64_MAX,
                             .own_size = sizeof(float)};
}

/* With few centres or rows, converting costs more than it saves. */
static nf_status open_int8_centers(nf_context *context, const nf_kmeans_job *job,
                                   nf_kmeans_cpu *cpu) {
    enum { LEAST_K = 32, LEAST_ROWS = 128 };
    const bool pays = (job->k >= LEAST_K && job->n >= LEAST_ROWS) || context->plan_for_large_job;
    nf_center_pack *pack = &cpu->int8_centers;
    *pack = cpu->centers;
    pack->products = pays ? nf_int8_kernels_for(context->isa, job->d) : NULL;
    if (!pack->products) return NF_OK;
    pack->error = nf_gemm_error((double)job->d); /* of the squares; the sums are exact */
    NF_TRY(nf_alloc(context, NF_CPU, job->k, sizeof *pack->int8_sizes, "the centres",
                    &pack->int8_sizes));
    return nf_alloc_zeros(context, padded_k(job) * nf_words_of(pack->products->group, job->d),
                          sizeof(float), "the centres", &pack->values);
}

static nf_status open_centers(nf_context *context, const nf_kmeans_job *job, nf_kmeans_cpu *cpu) {
    const char *what = "the centres";
    const int64_t k = job->k, d = job->d, padded = padded_k(job);
    const bool products = nf_uses_gemm(job);
    nf_center_pack *pack = &cpu->centers;
    *pack = (nf_center_pack){.k = k, .d = d};
    const int64_t additions = nf_min(d, NF_GEMM_COLUMNS) + (d - 1) / NF_GEMM_COLUMNS;
    pack->error = products ? nf_gemm_error((double)additions) : nf_direct_error((double)d);
    const int64_t values = padded * d * (products ? 1 : cpu->filter->direct_copies);
    NF_TRY(nf_alloc_zeros(context, values, sizeof(float), what, &pack->values));
    NF_TRY(nf_alloc(context, NF_CPU, padded, sizeof(float), what, &pack->biases));
    for (int64_t at = 0; at < padded; at++) pack->biases[at] = INFINITY;
    for (int64_t at = 0; !products && at < values; at++) pack->values[at] = NF_FAR_AWAY;

    if (products) pack->products = nf_product_kernels_for(context->isa);
    NF_TRY(open_int8_centers(context, job, cpu));
    if (job->keeps_sums)
        NF_TRY(nf_alloc_zeros(context, k * d, sizeof(double), what, &cpu->previous_centers));
    NF_TRY(nf_alloc(context, NF_CPU, 2 * k, sizeof(double), what, &cpu->drifts));
    return nf_alloc(context, NF_CPU, k, sizeof(float), what, &cpu->losses);
}

static nf_status begin(nf_context *context, nf_kmeans_job *job) {
    nf_kmeans_cpu *cpu;
    NF_TRY(nf_alloc_zeros(context, 1, sizeof *cpu, "k-means", &cpu));
    job->state = cpu;
    cpu->row_kernels = nf_row_kernels_for(context->isa, job->dtype);
    cpu->center_kernels = nf_row_kernels_for(context->isa, NF_FLOAT64);
    cpu->row_packing = nf_packing_kernels_for(context->isa, job->dtype);
    cpu->center_packing = nf_packing_kernels_for(context->isa, NF_FLOAT64);
    cpu->filter = nf_panel_kernels_for(context->isa);
    cpu->worker_count = worker_count(context, job);
    NF_TRY(
        nf_alloc_zeros(context, cpu->worker_count, sizeof *cpu->workers, "k-means", &cpu->workers));
    for (nf_kmeans_worker *own = cpu->workers; own < cpu->workers + cpu->worker_count; own++) {
        NF_TRY(nf_alloc(context, NF_CPU, floats_per_worker(job), sizeof(float), "a thread's rows",
                        &own->panel));
        own->scores = own->panel + NF_MOST_PANEL_ROWS * job->d;
        own->ties = (nf_near_tie *)(own->panel + floats_per_worker(job) - 2 * job->k);
    }
    NF_TRY(open_centers(context, job, cpu));
    if (!job->keeps_sums) return NF_OK;

    cpu->copies = copies_of_sums(context, job);
    if (cpu->copies < cpu->worker_count)
        NF_TRY(
            nf_alloc_zeros(context, cpu->copies * job->k, sizeof(bool), "the sums", &cpu->locks));
    return nf_alloc_zeros(context, cpu->copies * job->k * nf_sums_per_cluster(&job->grid, job->d),
                          sizeof(uint64_t), "the sums", &cpu->sums);
}

/* ---- Passes ---- */

enum { PIECE = 1 << 16 }; /* values a task */

static nf_status run_tasks(nf_context *context, int64_t tasks, double values, nf_task task,
                           void *argument) {
    return nf_parallel_for(context, nf_workers_for(context, tasks, nf_seconds_to_read(values)),
                           tasks, task, argument);
}

typedef struct scan_job {
    const nf_row_kernels *kernels;
    const char *values;
    int64_t count, size;
    nf_extent *extents; /* by worker */
} scan_job;

static nf_status scan_piece(void *argument, int64_t piece, int worker) {
    const scan_job *pass = argument;
    pass->kernels->scan(pass->values + piece * PIECE * pass->size,
                        nf_min(PIECE, pass->count - piece * PIECE), &pass->extents[worker]);
    return NF_OK;
}

static nf_status scan(nf_context *context, const void *values, nf_dtype dtype, int64_t count,
                      nf_extent *extent) {
    const nf_scope scope = nf_scope_open(context);
    const int threads = nf_thread_count(context);
    scan_job pass = {nf_row_kernels_for(context->isa, dtype), values, count,
                     (int64_t)nf_real_size(dtype), NULL};
    NF_TRY(nf_alloc(context, NF_CPU, threads, sizeof *extent, "checking X", &pass.extents));
    for (int worker = 0; worker < threads; worker++) pass.extents[worker] = *extent;
    NF_TRY(run_tasks(context, nf_ceil_div(count, PIECE), (double)count / 2, scan_piece, &pass));
    for (int worker = 0; worker < threads; worker++) {
        extent->least = fmin(extent->least, pass.extents[worker].least);
        extent->most = fmax(extent->most, pass.extents[worker].most);
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Merging into the first copy reads the others in order. */
static const uint64_t *merge_copies(const nf_kmeans_job *job, int64_t at) {
    const nf_kmeans_cpu *cpu = job->state;
    const int64_t size = nf_sums_per_cluster(&job->grid, job->d);
    uint64_t *sums = cpu->sums + at * size;
    for (int copy = 1; copy < cpu->copies; copy++) {
        uint64_t *other = sums + copy * job->k * size;
        for (int64_t limb = 0; limb < size; limb++) sums[limb] += other[limb];
        memset(other, 0, (size_t)size * sizeof *other);
    }
    return sums;
}

static nf_status merged_sums(nf_context *context, const nf_kmeans_job *job, const uint64_t **sums) {
    (void)context;
    for (int64_t at = job->k - 1; at >= 0; at--) *sums = merge_copies(job, at);
    return NF_OK;
}

typedef struct average_job {
    const nf_kmeans_job *job;
    double *means;
    nf_cluster *clusters;
} average_job;

static nf_status average_cluster(void *argument, int64_t at, int worker) {
    (void)worker;
    const average_job *pass = argument;
    const nf_kmeans_job *job = pass->job;
    const nf_kmeans_cpu *cpu = job->state;
    pass->clusters[at] = cpu->row_kernels->average(
        job, merge_copies(job, at), job->centers + at * job->d, pass->means + at * job->d);
    return NF_OK;
}

static nf_status average(nf_context *context, const nf_kmeans_job *job, double *means,
                         nf_cluster *clusters, int64_t *moved) {
    const nf_kmeans_cpu *cpu = job->state;
    average_job pass = {job, means, clusters};
    *moved = 0;
    for (int worker = 0; worker < cpu->worker_count; worker++) *moved += cpu->workers[worker].moved;
    return run_tasks(context, job->k, (double)(job->k * job->d) * (8 + cpu->copies),
                     average_cluster, &pass);
}

typedef struct measure_job {
    const nf_kmeans_job *job;
    const nf_rows *rows;
    const nf_measuring *measuring;
    int64_t task_tiles;
} measure_job;

static nf_tile_errors measure_tile(const measure_job *pass, int64_t first) {
    const nf_kmeans_job *job = pass->job;
    const nf_kmeans_cpu *cpu = job->state;
    const nf_measuring *how = pass->measuring;
    const int64_t count = nf_min(NF_TILE_ROWS, pass->rows->count - first);
    double by_row[NF_TILE_ROWS];
    cpu->row_kernels->errors(nf_row_values(job, pass->rows, first), count, job->d,
                             how->common_center ? how->common_center : job->centers,
                             how->common_center ? NULL : pass->rows->labels + first, by_row);
    nf_tile_errors errors = {0};
    for (int64_t at = first; at < first + count; at++) {
        const double weight = nf_row_weight(job, pass->rows, at), error = by_row[at - first];
        errors.sum += weight * error;
        const bool competes = nf_may_be_farthest(how, weight, error);
        if (competes && error > errors.farthest)
            errors = (nf_tile_errors){errors.sum, error, errors.farthest, pass->rows->first + at};
        else if (competes && error > errors.runner_up)
            errors.runner_up = error;
        if (how->cluster_errors)
            __atomic_fetch_add(how->cluster_errors + pass->rows->labels[at],
                               (uint64_t)(weight * error / how->error_unit), __ATOMIC_RELAXED);
    }
    return errors;
}

static nf_status measure_tiles(void *argument, int64_t task, int worker) {
    (void)worker;
    const measure_job *pass = argument;
    const int64_t end = nf_min(nf_tiles_of(pass->rows->count), (task + 1) * pass->task_tiles);
    for (int64_t tile = task * pass->task_tiles; tile < end; tile++)
        pass->measuring->tiles[pass->rows->first / NF_TILE_ROWS + tile] =
            measure_tile(pass, tile * NF_TILE_ROWS);
    return NF_OK;
}

static nf_status measure(nf_context *context, const nf_kmeans_job *job, const nf_rows *rows,
                         const nf_measuring *measuring) {
    measure_job pass = {job, rows, measuring, nf_ceil_div(PIECE / NF_TILE_ROWS, job->d + 4)};
    return run_tasks(context, nf_ceil_div(nf_tiles_of(rows->count), pass.task_tiles),
                     (double)rows->count * (double)(job->d + 4), measure_tiles, &pass);
}

typedef struct widen_job {
    const nf_rows *rows;
    int64_t *to;
} widen_job;

static nf_status widen_piece(void *argument, int64_t piece, int worker) {
    (void)worker;
    const widen_job *pass = argument;
    const int64_t end = nf_min(pass->rows->count, (piece + 1) * PIECE);
    for (int64_t at = piece * PIECE; at < end; at++) pass->to[at] = pass->rows->labels[at];
    return NF_OK;
}

static nf_status widen_labels(nf_context *context, const nf_rows *rows, int64_t *to) {
    widen_job pass = {rows, to};
    return run_tasks(context, nf_ceil_div(rows->count, PIECE), (double)rows->count, widen_piece,
                     &pass);
}

static nf_status project_center(void *all, int64_t at, int worker) {
    (void)worker;
    nf_project_center(all, at);
    return NF_OK;
}

static nf_status project(nf_context *context, const nf_projection *given) {
    nf_projection all = *given;
    const int workers = nf_workers_for(context, all.k, 2e-9 * (double)(all.k * all.d));
    return nf_parallel_for(context, workers, all.k, project_center, &all);
}

const nf_kmeans_ops nf_kmeans_cpu_ops = {
    .needs = needs,
    .scan = scan,
    .begin = begin,
    .set_centers = nf_cpu_set_centers,
    .label = nf_cpu_label,
    .reseed = nf_cpu_reseed,
    .average = average,
    .sums = merged_sums,
    .measure = measure,
    .widen_labels = widen_labels,
    .project = project,
    .lower = nf_cpu_lower,
    .sample = nf_cpu_sample,
    .list = nf_cpu_list,
    .gather = nf_cpu_gather,
};
