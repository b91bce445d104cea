/* Puts a join on its device, and cuts its pairs into tiles. */
#include "core/cuda_module.h"
#include "core/memory.h"
#include "core/progress.h"
#include "core/trace.h"
#include "jobs/matrix_profile/job.h"

enum { MOST_WAITING = 1 << 15, MOST_TILE_ROWS = 1 << 15, PAGE = 32 };

nf_status nf_mp_send(nf_context *context, int64_t count, size_t size, void *address) {
    void *from, *to;
    memcpy(&from, address, sizeof from);
    if (context->device == NF_CPU || !from) return NF_OK;
    NF_TRY(nf_alloc(context, NF_CUDA, count, size, "the matrix profile", &to));
    memcpy(address, &to, sizeof to);
    return nf_copy(context, NF_CUDA, to, NF_CPU, from, count * (int64_t)size);
}

/* Makes `*address` point to copies of an item of 4 or 8 bytes, on the device that computes. */
static nf_status fill(nf_context *context, int64_t count, const void *item, size_t size,
                      void *address) {
    void *data;
    NF_TRY(nf_alloc(context, context->device, count, size, "the matrix profile", &data));
    memcpy(address, &data, sizeof data);
    return nf_fill(context, context->device, data, count, item, size);
}

/* Gives the job's join its lists, and the limits that follow from them. */
static nf_status place_lists(nf_context *context, nf_mp_job *job) {
    nf_mp_join *host = &job->host, *join = &job->join;
    const int64_t rows = host->rows.windows, k = host->k, none = -1;
    const double infinity = INFINITY;
    NF_TRY(nf_alloc(context, NF_CPU, rows, sizeof(nf_mp_word), "the limits", &host->limits));
    join->limits = host->limits;
    int64_t empty = 0;
    while (empty < rows && host->indices[empty * k] < 0) empty++;
    if (context->device == NF_CUDA && empty == rows) {
        NF_TRY(fill(context, rows, &infinity, sizeof infinity, &join->limits));
        NF_TRY(fill(context, rows * k, &infinity, sizeof infinity, &join->distances));
        return fill(context, rows * k, &none, sizeof none, &join->indices);
    }
    for (int64_t row = 0; row < rows; row++)
        host->limits[row] = nf_mp_limit_for(host, host->distances[(row + 1) * k - 1]);
    NF_TRY(nf_mp_send(context, rows, sizeof(nf_mp_word), &join->limits));
    NF_TRY(nf_mp_send(context, rows * k, sizeof(double), &join->distances));
    return nf_mp_send(context, rows * k, sizeof(int64_t), &join->indices);
}

static nf_status take_census(nf_context *context, const nf_mp_series *series,
                             const int32_t **taken) {
    const int64_t pages = nf_ceil_div(series->windows, PAGE);
    int32_t *census, sum = 0;
    NF_TRY(nf_alloc(context, NF_CPU, pages + 1, sizeof *census, "the windows", &census));
    for (int64_t page = 0; page < pages; page++) {
        census[page] = sum;
        for (int64_t at = page * PAGE; at < nf_min(series->windows, (page + 1) * PAGE); at++)
            sum += !(series->flags[at] & NF_MP_SKIPPED);
    }
    census[pages] = sum;
    *taken = census;
    return NF_OK;
}

static nf_status clear_leaders(nf_context *context, const nf_mp_join *join) {
    const nf_mp_word none = NF_MP_NO_LEADER;
    return nf_fill(context, context->device, join->leaders, join->rows.windows * join->k, &none,
                   sizeof none);
}

/* Starting a diagonal costs as much as m steps, so tiles are tall, as long as there are enough. */
static int32_t choose_tile_rows(const nf_context *context, const nf_mp_request *request,
                                nf_mp_shape shape) {
    const double bands = (double)request->other.samples / shape.diagonals / (1 + request->is_self);
    const double shared_out = bands * (double)request->windows / shape.busy_tiles;
    const double m = (double)request->length;
    const double rows = fmin(fmax(32 * m, 2048), fmax(shared_out, fmax(m, 256)));
    return (int32_t)fmin(rows,
                         context->longest_chunk ? (double)context->longest_chunk : MOST_TILE_ROWS);
}

nf_status nf_mp_open(nf_context *context, const nf_mp_request *request, const bool *barred,
                     nf_mp_lists lists, nf_mp_job *job) {
    *job = (nf_mp_job){.ops = context->device == NF_CUDA ? context->cuda->matrix_profile
                                                         : &nf_mp_cpu_ops,
                       .host = {.length = request->length,
                                .channels = request->series.channels,
                                .k = lists.k,
                                .exclusion = request->options.exclusion,
                                .normalize = (nf_normalize)request->options.normalize,
                                .side = (nf_side)request->options.side,
                                .distances = lists.distances,
                                .indices = lists.indices},
                       .parts = 1};
    nf_mp_join *host = &job->host, *join = &job->join;
    job->shape = job->ops->shape(context, host);
    job->tile_rows = choose_tile_rows(context, request, job->shape);
    NF_TRY(nf_mp_prepare(context, request, barred, job));
    NF_TRY(nf_mp_add_constants(context, host));
    NF_TRY(take_census(context, &host->rows, &job->row_census));
    job->column_census = job->row_census;
    if (!request->is_self) NF_TRY(take_census(context, &host->columns, &job->column_census));

    NF_TRY(place_lists(context, job));
    const int unlocked = 0;
    const nf_mp_word none = NF_MP_NO_LEADER;
    NF_TRY(fill(context, lists.windows, &unlocked, sizeof unlocked, &join->locks));
    NF_TRY(fill(context, lists.windows * lists.k, &none, sizeof none, &join->leaders));
    return nf_alloc(context, NF_CPU, MOST_WAITING, sizeof(nf_mp_tile), "the tiles", &job->waiting);
}

nf_mp_region nf_mp_region_from(const nf_mp_request *request, int64_t first_row) {
    const nf_mp_rows rows = {(int32_t)first_row, (int32_t)(request->windows - first_row)};
    const int64_t least = 1 - request->windows, side = request->options.side;
    if (!request->is_self)
        return (nf_mp_region){rows,
                              least,
                              request->other.samples - request->length + 1 - first_row,
                              {.to_rows = true}};
    /* Above the main diagonal, no diagonal has to come in from outside the matrix. */
    if (first_row == 0)
        return (nf_mp_region){rows,
                              request->options.exclusion + 1,
                              request->windows,
                              {side != NF_SIDE_LEFT, side != NF_SIDE_RIGHT, false, false}};
    return (nf_mp_region){rows,
                          least,
                          -request->options.exclusion,
                          {side != NF_SIDE_RIGHT, side != NF_SIDE_LEFT, false, false}};
}

double nf_mp_pairs_in(const nf_mp_request *request, nf_mp_region region) {
    if (!request->is_self)
        return region.rows.count * (double)(request->other.samples - request->length + 1);
    const double all = (double)nf_max(0, request->windows - request->options.exclusion);
    const double known = (double)nf_max(0, region.rows.first - request->options.exclusion);
    return (all * (all - 1) - known * (known - 1)) / 2;
}

/* In the pages that hold the windows from `first` up to `end`. */
static bool has_windows(const int32_t *census, int64_t first, int64_t end) {
    return census[nf_ceil_div(end, PAGE)] > census[first / PAGE];
}

static bool is_needed(const nf_mp_job *job, nf_mp_tile tile) {
    const int64_t first = (int64_t)tile.row + tile.offset;
    const int64_t end = nf_min(job->host.columns.windows, first + tile.rows + tile.diagonals - 1);
    return has_windows(job->row_census, tile.row, tile.row + tile.rows) &&
           has_windows(job->column_census, nf_max(0, first), end);
}

nf_status nf_mp_flush(nf_context *context, nf_mp_job *job, nf_mp_pass pass) {
    if (job->waiting_count > 0)
        NF_TRY(job->ops->sweep(context, &job->join, pass, job->waiting, job->waiting_count));
    const double pairs = pass.walks ? 0 : job->waiting_pairs;
    job->waiting_count = 0;
    job->waiting_pairs = 0;
    return nf_progress_add(context, 0, pairs);
}

nf_status nf_mp_queue(nf_context *context, nf_mp_job *job, nf_mp_pass pass, nf_mp_tile tile) {
    const nf_mp_rows rows = nf_mp_rows_within(tile, job->host.columns.windows);
    if (rows.count == 0) return NF_OK;
    tile.row = rows.first;
    tile.rows = rows.count;
    if (is_needed(job, tile)) job->waiting[job->waiting_count++] = tile;
    job->waiting_pairs += (double)tile.rows * tile.diagonals;
    const double seconds =
        job->waiting_pairs * (double)job->host.channels * job->shape.pair_seconds;
    const bool is_due = job->waiting_count == MOST_WAITING ||
                        (job->waiting_count >= job->shape.busy_tiles && seconds > 0.05);
    return is_due ? nf_mp_flush(context, job, pass) : NF_OK;
}

static nf_status queue_band(nf_context *context, nf_mp_job *job, nf_mp_region region,
                            int32_t tile_rows, int64_t offset, int64_t diagonals) {
    const nf_mp_tile band = {region.rows.first, region.rows.count, (int32_t)offset,
                             (int32_t)diagonals};
    const nf_mp_rows rows = nf_mp_rows_within(band, job->host.columns.windows);
    for (int64_t done = 0; done < rows.count; done += tile_rows)
        NF_TRY(nf_mp_queue(context, job, region.pass,
                           (nf_mp_tile){(int32_t)(rows.first + done),
                                        (int32_t)nf_min(tile_rows, rows.count - done), band.offset,
                                        band.diagonals}));
    return NF_OK;
}

nf_status nf_mp_probe(nf_context *context, nf_mp_job *job, nf_mp_region region) {
    const int64_t diagonals = region.end - region.least;
    const int64_t probes = nf_min(diagonals / job->shape.probe_share, job->shape.most_probes);
    if (probes <= 0 || region.rows.count < job->host.length) return NF_OK;
    region.pass.walks = region.pass.limits_only = true;
    const int32_t tile_rows = (int32_t)nf_min(job->tile_rows, nf_max(256, job->host.length / 4));
    for (int64_t at = 0; at < probes; at++) {
        const double place = fmod((double)at * 0.6180339887498949, 1); /* meets no period */
        NF_TRY(queue_band(context, job, region, tile_rows,
                          region.least + (int64_t)(place * (double)diagonals), 1));
    }
    NF_TRY(nf_mp_flush(context, job, region.pass));
    nf_trace("matrix profile probes", true);
    return job->host.k > 1 ? clear_leaders(context, &job->join) : NF_OK;
}

nf_status nf_mp_queue_region(nf_context *context, nf_mp_job *job, nf_mp_region region) {
    const int64_t diagonals = region.end - region.least;
    const int64_t narrow_tiles = diagonals / job->shape.diagonals *
                                 nf_ceil_div(region.rows.count, job->tile_rows) / job->parts;
    const int64_t width =
        job->shape.diagonals *
        nf_max(1, nf_min(job->shape.most_bands, narrow_tiles / job->shape.busy_tiles / 2));
    /* Parts cut alike whatever their devices, and each takes strips from all over the matrix. */
    const int64_t strip =
        job->parts == 1 ? nf_max(1, diagonals) : nf_max(1, nf_ceil_div(diagonals, 8 * job->parts));
    for (int64_t first = region.least + job->part * strip; first < region.end;
         first += job->parts * strip) {
        const int64_t end = nf_min(region.end, first + strip);
        /* Bands go from coarse to fine spacing, so that no trend makes each beat the one before. */
        const int64_t bands = nf_ceil_div(end - first, width);
        for (int64_t apart = (int64_t)1 << 31; apart > 0; apart /= 2)
            for (int64_t band = apart >> 31 ? 0 : apart; band < bands; band += 2 * apart)
                NF_TRY(queue_band(context, job, region, job->tile_rows, first + band * width,
                                  nf_min(width, end - first - band * width)));
    }
    return NF_OK;
}

nf_status nf_mp_settle(nf_context *context, const nf_mp_job *job, nf_mp_rows rows) {
    NF_TRY(job->ops->settle(context, &job->join, rows));
    if (context->device == NF_CPU) return NF_OK;
    const int64_t first = rows.first * job->host.k, bytes = rows.count * job->host.k * 8;
    NF_TRY(nf_copy(context, NF_CPU, job->host.distances + first, NF_CUDA,
                   job->join.distances + first, bytes));
    return nf_copy(context, NF_CPU, job->host.indices + first, NF_CUDA, job->join.indices + first,
                   bytes);
}

nf_status nf_mp_fetch_limits(nf_context *context, const nf_mp_job *job) {
    if (context->device == NF_CPU) return NF_OK;
    return nf_copy(context, NF_CPU, job->host.limits, NF_CUDA, job->join.limits,
                   job->host.rows.windows * (int64_t)sizeof(nf_mp_word));
}
