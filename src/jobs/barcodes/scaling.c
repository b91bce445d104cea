/* Bringing an end of a read to the model's scale, by the 10th and 90th centiles of the body near
 * it.
 */
#include "core/array.h"
#include "jobs/barcodes/decoder.h"

enum {
    LEADER = 3072, /* samples that may be a stall and the adapter */
    BODY = NF_DEMUX_REACH - LEADER,
    STRIDE = 4, /* neighbours are too alike to add to a centile */
    TAIL = 2048,
    SAMPLES_PER_STATE = 8,
    USUAL_DWELL = 9,
    BINS = 256
};

/* Not finite if a value is beyond a float. */
static void gather(const nf_array *read, int64_t first, int64_t stride, int count, float *to) {
    const char *from = (const char *)read->data + first * read->strides[0];
    const int64_t step = stride * read->strides[0];
    if (read->dtype == NF_FLOAT32 && step == sizeof(float))
        memcpy(to, from, (size_t)count * sizeof(float));
    else if (read->dtype == NF_FLOAT32)
        for (int at = 0; at < count; at++) to[at] = *(const float *)(from + at * step);
    else if (read->dtype == NF_INT16)
        for (int at = 0; at < count; at++) to[at] = *(const int16_t *)(from + at * step);
    else if (read->dtype == NF_FLOAT64)
        for (int at = 0; at < count; at++) to[at] = (float)*(const double *)(from + at * step);
    else
        for (int at = 0; at < count; at++)
            to[at] = (float)nf_element(from + at * step, (nf_dtype)read->dtype);
}

static float clipped(float value, float low, float high) {
    value = value > low ? value : low;
    return value < high ? value : high;
}

static bool are_finite(const float *values, int count) {
    int bad = 0;
    for (int at = 0; at < count; at++) bad |= !(fabsf(values[at]) < 1e30f);
    return !bad;
}

typedef struct histogram {
    int counts[BINS], total;
    float low, width;
} histogram;

static histogram count_values(const float *values, int count, float low, float high) {
    histogram made = {.total = count, .low = low, .width = (high - low) / BINS};
    int bins[BODY / STRIDE];
    const float scale = 1 / made.width;
    for (int at = 0; at < count; at++)
        bins[at] = (int)clipped((values[at] - low) * scale, 0, BINS - 1);
    for (int at = 0; at < count; at++) made.counts[bins[at]]++;
    return made;
}

static float centile(const histogram *of, float share) {
    float rank = share * (float)of->total;
    int bin = 0;
    for (; rank >= (float)of->counts[bin]; bin++) rank -= (float)of->counts[bin];
    return of->low + of->width * ((float)bin + rank / (float)of->counts[bin]);
}

/* The range of a few values without their extremes, which spikes cannot stretch. */
static void find_bulk(const float *values, int count, float *low, float *high) {
    enum { FEW = 32, EXTREME = 2 };
    float few[FEW];
    for (int at = 0; at < FEW; at++) few[at] = values[at * count / FEW];
    for (int at = 0; at < FEW; at++) {
        int rank = 0;
        for (int other = 0; other < FEW; other++)
            rank += (few[other] < few[at]) | ((few[other] == few[at]) & (other < at));
        if (rank == EXTREME) *low = few[at];
        if (rank == FEW - 1 - EXTREME) *high = few[at];
    }
}

typedef struct scale {
    float gain, offset, noise, slowness;
} scale;

static bool measure_body(const nf_read_model *model, const nf_array *read, int strand, bool is_bare,
                         scale *found) {
    const int64_t length = read->shape[0], leader = is_bare ? 0 : nf_min(length / 3, LEADER);
    const int64_t first = strand ? nf_max(leader, length - BODY) : leader;
    const int stride = is_bare ? 1 : STRIDE;
    const int count = (int)nf_min((length - first - 2) / stride, BODY / STRIDE - 1);
    float values[BODY / STRIDE], later[BODY / STRIDE], low = 0, high = 0;
    gather(read, first, stride, count, values);
    gather(read, first + 2, stride, count, later);
    if (!are_finite(values, count) || !are_finite(later, count)) return false;
    *found = (scale){1, 0, 0, 1};
    if (!is_bare) {
        find_bulk(values, count, &low, &high);
        if (!(high - low > 1e-30f)) return false;
        const histogram levels = count_values(values, count, 2 * low - high, 2 * high - low);
        low = centile(&levels, 0.1f);
        high = centile(&levels, 0.9f);
        if (!(high - low > levels.width)) return false;
        found->gain = (model->high - model->low) / (high - low);
        found->offset = model->low - low * found->gain;
        int leaps = 0;
        for (int at = 1; at < count; at++)
            leaps += fabsf(values[at] - values[at - 1]) * found->gain > NF_LEAP;
        const float usual = model->leaps * (float)(count * STRIDE) / USUAL_DWELL;
        found->slowness = clipped(usual / (float)(leaps + 1), 1, 4);
    }
    /* The first quartile of the differences is little moved by the steps between k-mers. */
    for (int at = 0; at < count; at++) later[at] = fabsf(later[at] - values[at]) * found->gain;
    const histogram differences = count_values(later, count, 0, 2);
    found->noise = 2.2f * centile(&differences, 0.25f);
    return true;
}

/* A read of nothing but NaN stays as it is, and so counts as damaged. */
static nf_array without_padding(nf_array read) {
    int64_t length = read.shape[0];
    while (length > 0 && isnan(nf_element((const char *)read.data + (length - 1) * read.strides[0],
                                          (nf_dtype)read.dtype)))
        length--;
    if (length > 0) read.shape[0] = length;
    return read;
}

int nf_scale_end(const nf_read_model *model, const nf_array *padded, int strand, bool is_bare,
                 float *samples, nf_segments *segments, nf_read_end *end) {
    const nf_array trimmed = without_padding(*padded), *read = &trimmed;
    const int64_t length = read->shape[0];
    const int count = (int)nf_min(length, strand ? TAIL : NF_LONGEST_END);
    *end = (nf_read_end){.start = -1, .stop = -1, .origin = strand ? length - count : 0, .gain = 1};
    segments->noise = 0;
    segments->slowness = 1;
    scale found;
    if (length < (is_bare ? 3 : SAMPLES_PER_STATE * model->tables[0].states)) {
        end->fault = NF_REASON_TOO_SHORT;
        return 0;
    }
    gather(read, end->origin, 1, count, samples);
    if (!are_finite(samples, count) || !measure_body(model, read, strand, is_bare, &found)) {
        end->fault = NF_REASON_DAMAGED;
        return 0;
    }
    segments->noise = found.noise;
    segments->slowness = found.slowness;
    for (int at = 0; at < count; at++)
        samples[at] = clipped(samples[at] * found.gain + found.offset, -4, 4);
    return count;
}
