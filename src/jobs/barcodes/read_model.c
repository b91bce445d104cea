/* The decoder's view of a kit and of random DNA. */
#include "core/memory.h"
#include "jobs/barcodes/decoder.h"

enum { BINS = NF_BACKGROUND_BINS, FINE_BINS = 1024 };

static const nf_quantizer QUANTIZER = {NF_LEVEL_UNIT, 0.25f * NF_NAT, 5 * NF_NAT, 2.4f * NF_NAT};

static int bin_of(float level, int bins) {
    return (int)nf_max(0, nf_min(bins - 1, (int64_t)((level + 4) / 8 * (float)bins)));
}

static float centile(const int *histogram, int rank) {
    int bin = 0;
    for (; rank >= histogram[bin]; bin++) rank -= histogram[bin];
    return ((float)bin + 0.5f) / FINE_BINS * 8 - 4;
}

/* Binomial smoothing of each column, to a deviation of 0.22, and then a transposition. */
static void blur_and_turn(nf_background *table) {
    static const float weights[] = {1, 12, 66, 220, 495, 792, 924, 792, 495, 220, 66, 12, 1};
    enum { REACH = NF_COUNT_OF(weights) / 2 };
    nf_background blurred = {{{0}}};
    for (int row = 0; row < BINS; row++)
        for (int from = (int)nf_max(0, row - REACH); from < nf_min(BINS, row + REACH + 1); from++)
            for (int column = 0; column < BINS; column++)
                blurred.density[row][column] +=
                    weights[from - row + REACH] / 4096 * table->density[from][column];
    for (int row = 0; row < BINS; row++)
        for (int column = 0; column < BINS; column++)
            table->density[column][row] = blurred.density[row][column];
}

static void survey_random_dna(const nf_chemistry *chemistry, nf_read_model *model) {
    enum { PIECES = 32, BASES = 1024 };
    const float skipped = 0.2f, stray = 0.03f;
    nf_background *table = &model->background;
    *table = (nf_background){{{0}}};
    int histogram[FINE_BINS] = {0}, total = 0, leaps = 0;
    nf_draws draws = nf_draws_for(0, 0);
    for (int piece = 0; piece < PIECES; piece++) {
        uint8_t bases[BASES];
        float levels[BASES];
        nf_draw_bases(&draws, BASES, bases);
        const int count = nf_levels_of(chemistry, bases, BASES, levels);
        for (int at = 2; at < count; at++, total++) {
            leaps += fabsf(levels[at] - levels[at - 1]) > NF_LEAP;
            histogram[bin_of(levels[at], FINE_BINS)]++;
            table->density[bin_of(levels[at - 1], BINS)][bin_of(levels[at], BINS)] += 1 - skipped;
            table->density[bin_of(levels[at - 2], BINS)][bin_of(levels[at], BINS)] += skipped;
        }
    }
    model->leaps = (float)leaps / (float)total;
    model->low = centile(histogram, total / 10);
    model->high = centile(histogram, total - total / 10);
    blur_and_turn(table);
    blur_and_turn(table);
    for (int row = 0; row < BINS; row++) {
        float *density = table->density[row], sum = 0;
        for (int column = 0; column < BINS; column++) sum += density[column] += 0.01f;
        for (int column = 0; column < BINS; column++)
            density[column] = (1 - stray) * density[column] / sum * BINS / 8 + stray / 8;
    }
}

/* The mean and variance of each level of the construct, over random barcodes. */
typedef struct profile {
    float means[NF_LONGEST_CONSTRUCT], variances[NF_LONGEST_CONSTRUCT];
    int count, front; /* levels, and those of the front flank alone */
} profile;

static profile average_construct(const nf_chemistry *chemistry, int strand) {
    enum { SAMPLES = 256, OWN_STATES = NF_MOST_FLANK_STATES - NF_LONGEST_KMER - 6 };
    profile found = {.count = 0};
    nf_draws draws = nf_draws_for(0, 1);
    for (int sample = 0; sample < SAMPLES; sample++) {
        const nf_barcode barcode = nf_draw_barcode(&draws, chemistry->length);
        nf_construct construct;
        float levels[NF_LONGEST_CONSTRUCT];
        nf_build_construct(chemistry, &barcode, strand, OWN_STATES + chemistry->k - 1, true,
                           &construct);
        found.count = nf_levels_of(chemistry, construct.bases, construct.length, levels);
        found.front = (int)nf_max(0, construct.first - chemistry->k + 1);
        for (int at = 0; at < found.count; at++) {
            found.means[at] += levels[at] / SAMPLES;
            found.variances[at] += levels[at] * levels[at] / SAMPLES;
        }
    }
    for (int at = 0; at < found.count; at++)
        found.variances[at] -= found.means[at] * found.means[at];
    return found;
}

/* A k-mer at the barcode's edge has much the same level in any barcode. Unless some other barcode
 * has it too, each of the kit would gain by it. */
static void take_flank(const profile *construct, const nf_state *states, int own, int most,
                       bool is_rear, nf_flank_states *flank) {
    const float settled = 0.3f * 0.3f;
    flank->own = own;
    for (flank->count = 0; flank->count < own + most; flank->count++) {
        const int at = is_rear ? construct->count - 1 - flank->count : flank->count;
        if (construct->variances[at] > settled) break;
        flank->states[flank->count] = states[at];
    }
}

static void describe_other(const nf_chemistry *chemistry, int strand, nf_other_model *other) {
    const profile construct = average_construct(chemistry, strand);
    nf_state states[NF_LONGEST_CONSTRUCT];
    nf_quantize(&QUANTIZER, construct.means, construct.count, states);
    const int most = (int)nf_min(chemistry->k - 1, (chemistry->states - 1) / 2);
    take_flank(&construct, states, construct.front, most, false, &other->front);
    take_flank(&construct, states, construct.count - construct.front - chemistry->states, most,
               true, &other->rear);
    /* The events of the gap, as a share of its k-mers, are normal, up to a greatest cost. */
    const float usual_share = 1.1f, deviation = 0.25f, most_nats = 4;
    const int between = construct.count - other->front.count - other->rear.count;
    other->shortest_gap = between / 2;
    other->longest_gap = 3 * between;
    for (int gap = 0; gap <= other->longest_gap; gap++) {
        const float z = ((float)gap / (float)between - usual_share) / deviation;
        other->gap_costs[gap] = (int16_t)(NF_NAT * fminf(z * z / 2, most_nats));
    }
}

nf_status nf_build_read_model(nf_context *context, const nf_chemistry *chemistry,
                              const nf_barcode *barcodes, int64_t count, nf_read_model *model) {
    survey_random_dna(chemistry, model);
    for (int strand = 0; strand < chemistry->flanks.strands; strand++) {
        describe_other(chemistry, strand, &model->others[strand]);
        NF_TRY(nf_open_table(context, count, chemistry->states, &model->tables[strand]));
        for (int64_t at = 0; at < count; at++) {
            float levels[NF_MOST_STATES];
            nf_state states[NF_MOST_STATES];
            nf_expected_signal(chemistry, barcodes + at, strand, levels);
            nf_quantize(&QUANTIZER, levels, chemistry->states, states);
            nf_set_states(&model->tables[strand], at, states);
        }
    }
    return NF_OK;
}
