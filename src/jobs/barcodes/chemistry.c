#include "jobs/barcodes/chemistry.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/array.h"
#include "core/memory.h"

static const char LETTERS[] = "ACGTacgt";

/* Oxford Nanopore's published sequences. */
static const struct {
    const char *name, *flanks, *adapter;
    int strands;
} PRESETS[] = {
    {"native", "ATTGCTAAGGTTAA,CAGCACCT", "AATGTACTTCGTTCAGTTACGT", 2},
    {"rapid", "GCTTGGGTGTTTAACC,GTTTTCGCATTTATCGTGAAACGCTTTCGCGTTTTTCGTGCGCCGCTTCA", "", 1},
};

static void encode(const char *text, int count, uint8_t *bases) {
    for (int at = 0; at < count; at++)
        bases[at] = (uint8_t)(strchr(LETTERS, text[at]) - LETTERS) % 4;
}

/* Returns what follows the flank and its blanks. */
static const char *read_flank(const char *text, nf_flank *flank) {
    text += strspn(text, " ");
    flank->length = (int)nf_min((int64_t)strspn(text, LETTERS), NF_LONGEST_FLANK);
    encode(text, flank->length, flank->bases);
    text += flank->length;
    return text + strspn(text, " ");
}

nf_status nf_read_flanks(nf_context *context, const char *text, nf_flanks *flanks) {
    *flanks = (nf_flanks){.strands = 2};
    if (!text) text = PRESETS[0].name;
    for (size_t at = 0; at < NF_COUNT_OF(PRESETS); at++) {
        if (strcmp(text, PRESETS[at].name) != 0) continue;
        (void)read_flank(PRESETS[at].adapter, &flanks->adapter);
        flanks->strands = PRESETS[at].strands;
        text = PRESETS[at].flanks;
    }
    const char *comma = read_flank(text, &flanks->front);
    if (*comma == ',' && !*read_flank(comma + 1, &flanks->rear)) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "{flanks} must be native, rapid, or FRONT,REAR with up to %d of ACGT in each",
                   NF_LONGEST_FLANK);
}

static nf_status read_levels(nf_context *context, const nf_array *model, nf_chemistry *chemistry) {
    NF_TRY(nf_check_array(context, "pore_model", model));
    const int64_t count = model->ndim == 1 ? model->shape[0] : 0;
    int k = 1;
    while (k < NF_LONGEST_KMER && (int64_t)1 << 2 * k < count) k++;
    if (model->device != NF_CPU || count != (int64_t)1 << 2 * k)
        return nf_fail(context, NF_ERROR_VALUE,
                       "{pore_model} must be a host array of 4^k levels, with k from 1 to %d",
                       NF_LONGEST_KMER);
    chemistry->k = k;
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof(float), "the pore model", &chemistry->levels));
    const char *data = model->data;
    const nf_dtype dtype = (nf_dtype)model->dtype;
    const double origin = nf_element(data, dtype);
    double sum = 0, squares = 0;
    for (int64_t at = 0; at < count; at++) {
        const double level = nf_element(data + at * model->strides[0], dtype) - origin;
        sum += level;
        squares += level * level;
    }
    const double mean = sum / (double)count, spread = sqrt(squares / (double)count - mean * mean);
    if (!(spread > 0 && isfinite(spread)))
        return nf_fail(context, NF_ERROR_VALUE,
                       "the levels of {pore_model} must be finite, and not all the same");
    for (int64_t at = 0; at < count; at++)
        chemistry->levels[at] =
            (float)((nf_element(data + at * model->strides[0], dtype) - origin - mean) / spread);
    return NF_OK;
}

nf_status nf_read_chemistry(nf_context *context, const nf_array *pore_model, const char *flanks,
                            int length, nf_chemistry *chemistry) {
    NF_TRY(nf_read_flanks(context, flanks, &chemistry->flanks));
    NF_TRY(read_levels(context, pore_model, chemistry));
    const int reach = chemistry->k - 1;
    chemistry->length = length;
    chemistry->states = (int)(nf_min(chemistry->flanks.front.length, reach) + length +
                              nf_min(chemistry->flanks.rear.length, reach) - reach);
    if (chemistry->states >= NF_SHORTEST_BARCODE) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "a barcode of %d bases spans fewer than %d of the model's %d-mers; give longer "
                   "{flanks}",
                   length, NF_SHORTEST_BARCODE, chemistry->k);
}

typedef struct barcode_name {
    char text[160];
} barcode_name;

static barcode_name name_of(const nf_kit *kit, int64_t index) {
    barcode_name name;
    if (kit->names && kit->names[index] && strlen(kit->names[index]) < sizeof name.text)
        (void)stpcpy(name.text, kit->names[index]);
    else
        (void)snprintf(name.text, sizeof name.text, "%" PRId64, index);
    return name;
}

nf_status nf_read_kit(nf_context *context, const nf_kit *kit, int64_t room, nf_barcode **barcodes,
                      int *length) {
    if (!kit || !kit->sequences || kit->count < 1 || kit->count > NF_MOST_BARCODES)
        return nf_fail(context, NF_ERROR_VALUE, "a kit must have 1 to %d barcodes",
                       NF_MOST_BARCODES);
    NF_TRY(
        nf_alloc_zeros(context, nf_max(room, kit->count), sizeof **barcodes, "the kit", barcodes));
    for (int64_t at = 0; at < kit->count; at++) {
        const char *text = kit->sequences[at] ? kit->sequences[at] : "";
        const size_t count = strspn(text, LETTERS);
        if (text[count])
            return nf_fail(context, NF_ERROR_VALUE,
                           "letter %zu of barcode %s is not A, C, G or T, counting from 0", count,
                           name_of(kit, at).text);
        if (count < NF_SHORTEST_BARCODE || count > NF_LONGEST_BARCODE)
            return nf_fail(context, NF_ERROR_VALUE,
                           "barcode %s has %zu bases; a barcode has %d to %d, without its flanks",
                           name_of(kit, at).text, count, NF_SHORTEST_BARCODE, NF_LONGEST_BARCODE);
        if (at > 0 && (int)count != *length)
            return nf_fail(context, NF_ERROR_VALUE,
                           "barcode %s has %zu bases, but %s has %d; a kit has one length",
                           name_of(kit, at).text, count, name_of(kit, 0).text, *length);
        *length = (int)count;
        encode(text, *length, (*barcodes)[at].bases);
    }
    return NF_OK;
}

static int compare_barcodes(const void *first, const void *second) {
    const nf_barcode *a = *(const nf_barcode *const *)first,
                     *b = *(const nf_barcode *const *)second;
    const int order = memcmp(a, b, sizeof *a);
    return order ? order : (a > b) - (a < b);
}

nf_status nf_refuse_repeats(nf_context *context, const nf_kit *kit, const nf_barcode *barcodes) {
    const nf_barcode **sorted;
    NF_TRY(nf_alloc(context, NF_CPU, kit->count, sizeof(void *), "the kit", &sorted));
    for (int64_t at = 0; at < kit->count; at++) sorted[at] = barcodes + at;
    qsort(sorted, (size_t)kit->count, sizeof(void *), compare_barcodes);
    for (int64_t at = 1; at < kit->count; at++)
        if (memcmp(sorted[at - 1], sorted[at], sizeof *barcodes) == 0)
            return nf_fail(context, NF_ERROR_VALUE, "the barcodes %s and %s are the same",
                           name_of(kit, sorted[at - 1] - barcodes).text,
                           name_of(kit, sorted[at] - barcodes).text);
    return NF_OK;
}

void nf_reverse_complement(const uint8_t *bases, int count, uint8_t *to) {
    for (int at = 0; at < count; at++) to[at] = 3 - bases[count - 1 - at];
}

char *nf_spell_bases(const uint8_t *bases, int count, char *to) {
    for (int at = 0; at < count; at++) *to++ = LETTERS[bases[at]];
    *to = '\0';
    return to + 1;
}

void nf_build_construct(const nf_chemistry *chemistry, const nf_barcode *barcode, int strand,
                        int reach, bool with_adapter, nf_construct *construct) {
    const nf_flanks *flanks = &chemistry->flanks;
    const int front = (int)nf_min(flanks->front.length, reach);
    const int rear = (int)nf_min(flanks->rear.length, reach);
    const int adapter =
        with_adapter && strand == 0 ? (int)nf_min(flanks->adapter.length, reach - front) : 0;
    uint8_t forward[NF_LONGEST_CONSTRUCT], *start = strand ? forward : construct->bases;
    uint8_t *to =
        mempcpy(start, flanks->adapter.bases + flanks->adapter.length - adapter, (size_t)adapter);
    to = mempcpy(to, flanks->front.bases + flanks->front.length - front, (size_t)front);
    to = mempcpy(to, barcode->bases, (size_t)chemistry->length);
    to = mempcpy(to, flanks->rear.bases, (size_t)rear);
    construct->length = (int)(to - start);
    construct->first = strand ? rear : adapter + front;
    if (strand) nf_reverse_complement(forward, construct->length, construct->bases);
}

int nf_levels_of(const nf_chemistry *chemistry, const uint8_t *bases, int count, float *levels) {
    const int k = chemistry->k;
    uint32_t kmer = 0;
    for (int at = 0; at < count; at++) {
        kmer = (kmer << 2 | bases[at]) & ((1U << 2 * k) - 1);
        if (at >= k - 1) levels[at - k + 1] = chemistry->levels[kmer];
    }
    return count - k + 1;
}

void nf_expected_signal(const nf_chemistry *chemistry, const nf_barcode *barcode, int strand,
                        float *levels) {
    nf_construct construct;
    nf_build_construct(chemistry, barcode, strand, chemistry->k - 1, false, &construct);
    (void)nf_levels_of(chemistry, construct.bases, construct.length, levels);
}

void nf_quantize(const nf_quantizer *how, const float *levels, int count, nf_state *states) {
    for (int at = 0; at < count; at++) {
        const float before = at > 0 ? fabsf(levels[at] - levels[at - 1]) : INFINITY;
        const float after = at + 1 < count ? fabsf(levels[at] - levels[at + 1]) : INFINITY;
        const float step = before < after ? before : after;
        const float skip = how->least + how->slope * step * step;
        const float level = levels[at] < -NF_FARTHEST_LEVEL  ? -NF_FARTHEST_LEVEL
                            : levels[at] > NF_FARTHEST_LEVEL ? NF_FARTHEST_LEVEL
                                                             : levels[at];
        states[at] = (nf_state){(int16_t)lrintf(level * how->unit),
                                (int16_t)lrintf(skip < how->most ? skip : how->most)};
    }
}

nf_status nf_open_table(nf_context *context, int64_t count, int states, nf_state_table *table) {
    *table = (nf_state_table){.count = count, .states = states};
    return nf_alloc_zeros(context, nf_table_rows(table), sizeof *table->rows,
                          "the expected signals", &table->rows);
}

void nf_set_states(const nf_state_table *table, int64_t barcode, const nf_state *states) {
    nf_state_row *rows = nf_rows_of(table, barcode);
    for (int at = 0; at < table->states; at++) {
        rows[at].levels[barcode % NF_BLOCK] = states[at].level;
        rows[at].skips[barcode % NF_BLOCK] = states[at].skip;
    }
}
