/* Blocked GEMM and SYRK on the CPU: to (+)= alpha left right, on strided matrices. A task packs its
 * operands (product.h), and makes one (NF_TILE, NF_TILE) tile from one slice of the terms
 * (split-K). SYRK makes only the upper tiles, and mirrors them. */
#include "engines/linalg/cpu/ops.h"

typedef struct scratch {
    double left[NF_DEPTH * NF_TILE], right[NF_DEPTH * NF_TILE], tile[NF_TILE * NF_TILE];
    _Alignas(NF_ALIGNMENT) int64_t right_block; /* names what `right` holds */
} scratch;

typedef struct product_job {
    nf_context *context;
    const nf_product *product;
    const nf_linalg_kernels *kernels, *products;
    scratch *scratches;
    double *parts; /* each slice's whole product; NULL if there is one slice */
    int64_t across, tiles, slices, slice_depth;
} product_job;

/* Few tiles of many terms are split, to occupy the threads. The parts stay far smaller than the
 * operands. */
static void plan_slices(product_job *job) {
    enum { ENOUGH_TASKS = 64, LEAST_DEPTH = 256, DEPTH_PER_COLUMN = 8 };
    const nf_product *product = job->product;
    const int64_t depth = product->left.columns;
    const int64_t narrower = nf_min(product->to.rows, product->to.columns);
    const int64_t most = depth / nf_max(LEAST_DEPTH, DEPTH_PER_COLUMN * narrower);
    const double part_bytes = (double)(product->to.rows * product->to.columns) * sizeof(double);
    int64_t slices = nf_max(1, nf_min(ENOUGH_TASKS / job->tiles, most));
    while (slices > 1 &&
           !nf_memory_fits(job->context, NF_CPU, 2 * (double)slices * part_bytes + sizeof(scratch)))
        slices /= 2;
    job->slice_depth = nf_round_up(nf_ceil_div(depth, slices), NF_DEPTH);
    job->slices = nf_ceil_div(depth, job->slice_depth);
}

static nf_matrix part_of(const product_job *job, int64_t slice) {
    const int64_t rows = job->product->to.rows, columns = job->product->to.columns;
    return nf_dense(job->parts + slice * rows * columns, NF_FLOAT64, NF_CPU, rows, columns);
}

/* With `mirrored`, `to` takes the transpose of the tile. */
static void store_tile(const product_job *job, nf_matrix to, const double *tile, bool mirrored) {
    const double alpha = job->parts ? 1 : job->product->alpha;
    const bool adds = !job->parts && job->product->adds;
    double run[NF_TILE];
    if (!nf_iterates_by_row(&to)) {
        to = nf_transposed(to);
        mirrored = !mirrored;
    }
    for (int64_t row = 0; row < to.rows; row++) {
        for (int64_t at = 0; mirrored && at < to.columns; at++) run[at] = tile[at * NF_TILE + row];
        job->kernels->write(&to, row, 0, to.columns, alpha, adds,
                            mirrored ? run : tile + row * NF_TILE);
    }
}

/* The rows from `first` on, if they or their columns are contiguous. */
static nf_byte_runs runs_of(nf_matrix block, int64_t first, int64_t count) {
    const int64_t size = (int64_t)nf_dtype_size((int32_t)block.dtype);
    if (count <= 0) return (nf_byte_runs){.count = 0};
    block = nf_part(block, first, count, 0, block.columns);
    if (block.column_step != size) block = nf_transposed(block);
    return (nf_byte_runs){block.data, block.column_step == size ? block.rows : 0, block.row_step,
                          block.columns * size};
}

static nf_status gemm_tile(void *argument, int64_t task, int worker) {
    const product_job *job = argument;
    const nf_product *product = job->product;
    const int64_t slice = task / job->tiles;
    const nf_tile_index place = nf_tile_place(task % job->tiles, job->across, product->symmetric);
    const int64_t top = place.row * NF_TILE, rows = nf_min(NF_TILE, product->to.rows - top);
    const int64_t left = place.column * NF_TILE;
    const int64_t columns = nf_min(NF_TILE, product->to.columns - left);
    const bool on_diagonal = product->symmetric && top == left;
    scratch *own = &job->scratches[worker];

    const int64_t start = slice * job->slice_depth;
    const int64_t end = nf_min(start + job->slice_depth, product->left.columns);
    nf_packed_product step = {.left = on_diagonal ? own->right : own->left,
                              .right = own->right,
                              .tile = own->tile,
                              .rows = rows,
                              .columns = columns};
    for (int64_t first = start; first < end; first += NF_DEPTH, step.adds = true) {
        step.depth = nf_min(NF_DEPTH, end - first);
        const nf_matrix from_left =
            nf_part(nf_transposed(product->left), first, step.depth, top, rows);
        const nf_matrix from_right = nf_part(product->right, first, step.depth, left, columns);
        const int64_t right_block = first * job->across + place.column;
        if (!on_diagonal) job->products->pack_left(&from_left, own->left, &step.left_as_runs);
        if (own->right_block != right_block) job->products->pack(&from_right, own->right);
        own->right_block = right_block;
        const int64_t next = nf_min(NF_DEPTH, end - first - NF_DEPTH);
        step.upcoming[0] = runs_of(from_left, NF_DEPTH, on_diagonal ? 0 : next);
        step.upcoming[1] = runs_of(from_right, NF_DEPTH, next);
        job->products->multiply(&step);
        NF_TRY(nf_progress_add(job->context, worker, 0));
    }

    for (int64_t row = 1; on_diagonal && row < rows; row++)
        for (int64_t at = 0; at < row; at++)
            own->tile[row * NF_TILE + at] = own->tile[at * NF_TILE + row];
    const nf_matrix to = job->parts ? part_of(job, slice) : product->to;
    store_tile(job, nf_part(to, top, rows, left, columns), own->tile, false);
    if (product->symmetric && !on_diagonal)
        store_tile(job, nf_part(to, left, columns, top, rows), own->tile, true);
    return NF_OK;
}

static nf_status merge_parts(nf_context *context, const product_job *job) {
    const nf_product *product = job->product;
    const int64_t entries = product->to.rows * product->to.columns;
    for (int64_t slice = 1; slice < job->slices; slice++)
        job->kernels->add_scaled(job->parts, 1, job->parts + slice * entries, entries);
    const nf_transfer sum = {
        .to = product->to, .from = part_of(job, 0), .alpha = product->alpha, .adds = product->adds};
    return nf_cpu_transfer(context, &sum);
}

nf_status nf_cpu_gemm(nf_context *context, const nf_product *product) {
    const int64_t rows = product->to.rows, columns = product->to.columns;
    product_job job = {.context = context,
                       .product = product,
                       .kernels = nf_kernels_of(context),
                       .products = nf_linalg_kernels_for(
                           context->isa, product->in_single ? NF_FLOAT32 : NF_FLOAT64),
                       .across = nf_ceil_div(columns, NF_TILE)};
    job.tiles = nf_tile_count(nf_ceil_div(rows, NF_TILE), job.across, product->symmetric);
    plan_slices(&job);
    const double seconds =
        (double)product->left.columns * (NF_SECONDS_PER_TERM * (double)rows * (double)columns +
                                         NF_SECONDS_PER_ENTRY * (double)(rows + columns));
    const int64_t tasks = job.tiles * job.slices;
    int workers = nf_workers_for(context, tasks, seconds);

    const nf_scope scope = nf_scope_open(context);
    if (job.slices > 1) NF_TRY(nf_doubles(context, job.slices * rows * columns, &job.parts));
    workers = nf_workers_with_room(context, workers, sizeof(scratch));
    NF_TRY(nf_alloc(context, NF_CPU, workers, sizeof(scratch), "a product", &job.scratches));
    for (int worker = 0; worker < workers; worker++) job.scratches[worker].right_block = -1;
    NF_TRY(nf_parallel_for(context, workers, tasks, gemm_tile, &job));
    if (job.parts) NF_TRY(merge_parts(context, &job));
    nf_scope_close(context, scope);
    return NF_OK;
}
