/* Finds a series' flags on the host, and has the device find its terms, in O(n m). */
#include <inttypes.h>
#include <stdlib.h>

#include "core/memory.h"
#include "jobs/matrix_profile/job.h"

enum { TYPICAL_SAMPLES = 255 };

typedef struct preparation {
    nf_context *context;
    const nf_mp_job *job;
    const nf_mp_join *join; /* on the host */
    nf_mp_samples samples;
    int64_t windows;
    nf_mp_units *units; /* of each channel */
    double *filtered;
    uint8_t *flags;
    double *norms; /* those of the draft, on the host */
    nf_mp_draft draft;
} preparation;

static int by_size(const void *a, const void *b) {
    const double one = fabs(*(const double *)a), other = fabs(*(const double *)b);
    return (one > other) - (one < other);
}

/* From a value of median size, among some that are spread over the channels. */
static nf_mp_units units_of(nf_mp_samples samples, int64_t first_channel, int64_t channels) {
    double some[TYPICAL_SAMPLES];
    const int64_t total = channels * samples.stride, apart = total / TYPICAL_SAMPLES + 1;
    const double *values = samples.values + first_channel * samples.stride;
    size_t count = 0;
    for (int64_t at = 0; at < total; at++) {
        if (values[at] == 0 || !isfinite(values[at])) continue;
        some[count++] = values[at];
        at += apart - 1;
    }
    if (count == 0) return (nf_mp_units){1, 0};
    qsort(some, count, sizeof *some, by_size);
    const int exponent = ilogb(some[count / 2]);
    /* Any higher, and a distance that is rounded to a subnormal could leave its interval. */
    const double scale = abs(exponent) < 100 ? 1 : ldexp(1, (int)nf_min(-exponent, 700));
    return (nf_mp_units){scale, some[count / 2] * scale};
}

static bool is_ordinary(const preparation *own) {
    int64_t odd = 0;
    for (int64_t channel = 0; channel < own->join->channels; channel++)
        odd += own->units[channel].scale != 1;
    for (int64_t at = 0; at < own->join->channels * own->samples.stride; at++) {
        const double size = fabs(own->samples.values[at]);
        odd += !(size <= NF_MP_MOST_SIZE) || nf_is_extreme(size);
    }
    return odd == 0;
}

/* Writes a channel's filtered samples, and flags the windows that hold one that was changed. */
static void filter_channel(const preparation *own, int64_t channel) {
    const int64_t length = own->join->length;
    const double *samples = own->samples.values + channel * own->samples.stride;
    double *filtered = own->filtered + channel * own->samples.stride;
    const double scale = own->units[channel].scale;
    double held = own->units[channel].centre;
    int64_t last_gap = -1, last_vast = -1;
    for (int64_t at = 0; at < own->samples.count; at++) {
        const double scaled = samples[at] * scale;
        if (!isfinite(samples[at]))
            last_gap = at;
        else if (fabs(scaled) > NF_MP_MOST_SIZE || fabs(samples[at]) > 0x1p900)
            last_vast = at; /* beyond the second size, distances may overflow */
        else
            held = scaled;
        filtered[at] = held;
        const int64_t window = at - length + 1;
        if (window >= 0 && last_gap >= window) own->flags[window] |= NF_MP_ABSENT;
        if (window >= 0 && last_vast >= window) own->flags[window] |= NF_MP_UNBOUNDED;
    }
    memset(filtered + own->samples.count, 0, NF_MP_PADDING * sizeof *filtered);
}

/* Flags a channel's restarts and odd windows, and turns its norms into the greatest that a diagonal
 * can have met. That is the greater of those in this block of a tile's rows and the one before.
 */
static void scan_channel(const preparation *own, int64_t channel) {
    const int64_t length = own->join->length;
    const bool is_z = own->join->normalize == NF_NORMALIZE_Z;
    const double *samples = own->samples.values + channel * own->samples.stride;
    double *norms = own->norms + channel * own->windows;
    double before = 0, current = 0;
    const int64_t steps = own->job->tile_rows;
    int64_t last_change = 0, last_extreme = -1, left_in_block = steps;
    for (int64_t at = 0; at < own->samples.count; at++) {
        if (at > 0 && samples[at] != samples[at - 1]) last_change = at;
        if (!is_z && nf_is_extreme(fabs(samples[at]))) last_extreme = at;
        const int64_t window = at - length + 1;
        if (window < 0) continue;
        if (last_extreme >= window) own->flags[window] |= NF_MP_EXTREME;
        if (left_in_block-- == 0) before = current, current = 0, left_in_block = steps - 1;

        const bool is_tiny = norms[window] < 1 / NF_MP_MOST_SIZE;
        const double norm = is_tiny ? 1 / NF_MP_MOST_SIZE : norms[window];
        const bool is_constant = is_z && last_change <= window;
        uint8_t *flags = &own->flags[window];
        if (is_constant && own->join->channels == 1) *flags |= NF_MP_CONSTANT;
        if (is_z && is_tiny && !is_constant) *flags |= NF_MP_UNBOUNDED;
        const bool needs_product = !is_constant && !(*flags & (NF_MP_ABSENT | NF_MP_UNBOUNDED));
        if (needs_product && norm * NF_MP_MOST_FALL < (before > current ? before : current)) {
            *flags |= NF_MP_RESTART;
            before = current = 0;
        }
        if (norm > current) current = norm;
        norms[window] = before > current ? before : current;
    }
}

static nf_status require_a_window(const preparation *own, const char *name) {
    for (int64_t window = 0; window < own->windows; window++)
        if (!(own->flags[window] & NF_MP_ABSENT)) return NF_OK;
    return nf_fail(own->context, NF_ERROR_VALUE,
                   "every window of " NF_NAME("%s") " holds NaN or infinity; {m} is %" PRId64
                                                    ", and a shorter window may fit between them",
                   name, own->join->length);
}

/* Without z, two series and all channels need one scale. So `own` may bring the units. */
static nf_status choose_units(preparation *own) {
    const int64_t channels = own->join->channels;
    const bool is_z = own->join->normalize == NF_NORMALIZE_Z;
    if (own->units && !is_z) return NF_OK;
    NF_TRY(
        nf_alloc(own->context, NF_CPU, channels, sizeof(nf_mp_units), "the series", &own->units));
    const double common = units_of(own->samples, 0, channels).scale;
    for (int64_t channel = 0; channel < channels; channel++) {
        const nf_mp_units alone = units_of(own->samples, channel, 1);
        const double centre = alone.centre / alone.scale * common;
        own->units[channel] =
            is_z ? alone : (nf_mp_units){common, fabs(centre) < NF_MP_MOST_SIZE ? centre : 0};
    }
    return NF_OK;
}

static nf_status filter_series(preparation *own, const nf_source *source, const bool *barred) {
    nf_context *context = own->context;
    const int64_t channels = own->join->channels;
    own->windows = source->samples - own->join->length + 1;
    NF_TRY(nf_mp_copy_samples(context, source, &own->samples));
    NF_TRY(choose_units(own));
    NF_TRY(nf_alloc_zeros(context, own->windows, 1, "the windows", &own->flags));
    own->filtered = own->samples.values;
    if (!is_ordinary(own)) {
        NF_TRY(nf_alloc(context, NF_CPU, channels * own->samples.stride, sizeof(double),
                        "the series", &own->filtered));
        for (int64_t channel = 0; channel < channels; channel++) filter_channel(own, channel);
    }
    NF_TRY(require_a_window(own, source->name));
    for (int64_t window = 0; barred && window < own->windows; window++)
        if (barred[window]) own->flags[window] |= NF_MP_ABSENT;
    return NF_OK;
}

/* Starts the draft, and completes the flags of `series`, which is on the host. */
static nf_status describe_series(preparation *own, nf_mp_series *series) {
    nf_context *context = own->context;
    const nf_device device = context->device;
    const int64_t channels = own->join->channels, count = channels * own->windows;
    *series = (nf_mp_series){(int32_t)own->windows, own->samples.stride, own->samples.values,
                             own->filtered, .flags = own->flags};
    nf_mp_draft *draft = &own->draft;
    *draft = (nf_mp_draft){*series, .units = own->units};
    NF_TRY(nf_mp_send(context, channels, sizeof *draft->units, &draft->units));
    NF_TRY(nf_mp_send(context, channels * series->stride, sizeof(double), &draft->series.samples));
    if (series->filtered == series->samples)
        draft->series.filtered = draft->series.samples;
    else
        NF_TRY(nf_mp_send(context, channels * series->stride, sizeof(double),
                          &draft->series.filtered));
    NF_TRY(nf_alloc(context, device, count, sizeof *draft->terms, "the windows", &draft->terms));
    NF_TRY(nf_alloc(context, device, count, sizeof *draft->forms, "the windows", &draft->forms));
    NF_TRY(nf_alloc(context, device, count, sizeof *draft->norms, "the windows", &draft->norms));
    draft->series.terms = draft->terms;
    draft->series.forms = draft->forms;
    NF_TRY(own->job->ops->describe(context, own->join, draft));

    const nf_scope scope = nf_scope_open(context);
    const int64_t bytes = count * (int64_t)sizeof(double);
    own->norms = draft->norms;
    if (device == NF_CUDA) {
        NF_TRY(nf_alloc(context, NF_CPU, count, sizeof(double), "the windows", &own->norms));
        NF_TRY(nf_copy(context, NF_CPU, own->norms, NF_CUDA, draft->norms, bytes));
    }
    for (int64_t channel = 0; channel < channels; channel++) scan_channel(own, channel);
    own->flags[0] |= NF_MP_RESTART; /* for diagonals that come in from outside the matrix */
    if (device == NF_CUDA)
        NF_TRY(nf_copy(context, NF_CUDA, draft->norms, NF_CPU, own->norms, bytes));
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Completes the series on the device. On the CPU, that is the host's too. */
static nf_status weigh_series(preparation *own, nf_mp_series *host, nf_mp_series *series) {
    nf_context *context = own->context;
    nf_mp_series *drafted = &own->draft.series;
    drafted->kth_copy = host->kth_copy;
    drafted->horizons = host->horizons;
    drafted->stand_ins = host->stand_ins;
    NF_TRY(nf_mp_send(context, own->windows, 1, &drafted->flags));
    NF_TRY(nf_mp_send(context, own->windows, sizeof(int32_t), &drafted->kth_copy));
    NF_TRY(nf_mp_send(context, own->windows, sizeof(int32_t), &drafted->horizons));
    *series = *drafted;
    if (context->device == NF_CPU) *host = *drafted;
    return own->job->ops->weigh(context, own->join, &own->draft);
}

nf_status nf_mp_prepare(nf_context *context, const nf_mp_request *request, const bool *barred,
                        nf_mp_job *job) {
    nf_mp_join *host = &job->host;
    host->error = nf_mp_error_of(host->length, job->tile_rows);
    preparation own = {context, job, .join = host};
    nf_mp_series rows, columns;
    if (!request->is_self) {
        NF_TRY(filter_series(&own, &request->series, NULL));
        NF_TRY(describe_series(&own, &host->rows));
        NF_TRY(weigh_series(&own, &host->rows, &rows));
    }
    NF_TRY(filter_series(&own, &request->other, barred));
    NF_TRY(describe_series(&own, &host->columns));
    NF_TRY(nf_mp_find_copies(context, host, own.flags));
    NF_TRY(weigh_series(&own, &host->columns, &columns));
    host->scale = host->normalize == NF_NORMALIZE_Z ? 1 : own.units->scale;
    if (request->is_self) host->rows = host->columns;
    job->join = *host;
    job->join.rows = request->is_self ? columns : rows;
    job->join.columns = columns;
    return NF_OK;
}
