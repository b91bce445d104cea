#include "jobs/barcodes/spacing.h"

#include <string.h>

#include "core/memory.h"
#include "core/threads.h"

/* A lost level costs more the more it stands out, but not by as much as in the decoder: kits then
 * also hold up where short dwells lose any level alike. */
static const nf_quantizer QUANTIZER = {16, 0.4f * NF_DISTANCE_UNIT, 0.15f * NF_DISTANCE_UNIT,
                                       0.6f * NF_DISTANCE_UNIT};

static void states_of(const nf_chemistry *chemistry, const nf_barcode *barcode, int strand,
                      nf_state *states) {
    float levels[NF_MOST_STATES];
    nf_expected_signal(chemistry, barcode, strand, levels);
    nf_quantize(&QUANTIZER, levels, chemistry->states, states);
}

void nf_make_probe(const nf_chemistry *chemistry, const nf_barcode *barcode, int strand,
                   int64_t own, nf_level_probe *probe) {
    *probe = (nf_level_probe){.own = (int32_t)own};
    for (int at = 0; at < NF_BAND; at++)
        probe->padded[at].level = probe->padded[NF_BAND + chemistry->states + at].level =
            NF_FAR_LEVEL;
    states_of(chemistry, barcode, strand, probe->padded + NF_BAND);
}

void nf_set_barcode(const nf_spaced_kit *kit, int64_t index, const nf_barcode *barcode) {
    kit->barcodes[index] = *barcode;
    for (int strand = 0; strand < kit->chemistry->flanks.strands; strand++) {
        nf_state states[NF_MOST_STATES];
        states_of(kit->chemistry, barcode, strand, states);
        nf_set_states(&kit->tables[strand], index, states);
    }
    uint64_t low = 0, high = 0;
    for (int at = 0; at < kit->chemistry->length; at++) {
        low |= (uint64_t)(barcode->bases[at] & 1) << at;
        high |= (uint64_t)(barcode->bases[at] >> 1) << at;
    }
    kit->planes.low[index] = low;
    kit->planes.high[index] = high;
}

nf_status nf_open_spaced_kit(nf_context *context, const nf_chemistry *chemistry,
                             nf_barcode *barcodes, int64_t count, int64_t room,
                             nf_spaced_kit *kit) {
    const nf_dtype width = chemistry->length <= 32 ? NF_FLOAT32 : NF_FLOAT64;
    *kit = (nf_spaced_kit){chemistry, nf_edit_kernels_for(context->isa, width), barcodes,
                           .room = room};
    const int64_t padded = nf_round_up(room, NF_BLOCK);
    NF_TRY(nf_alloc_zeros(context, 2 * padded, sizeof(uint64_t), "the kit", &kit->planes.low));
    kit->planes.high = kit->planes.low + padded;
    for (int strand = 0; strand < chemistry->flanks.strands; strand++)
        NF_TRY(nf_open_table(context, room, chemistry->states, &kit->tables[strand]));
    for (int64_t at = 0; at < count; at++) nf_set_barcode(kit, at, barcodes + at);
    return NF_OK;
}

nf_status nf_draw_kit(nf_context *context, const nf_chemistry *chemistry, int64_t count,
                      nf_draws draws, nf_spaced_kit *kit) {
    nf_barcode *barcodes;
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *barcodes, "a random kit", &barcodes));
    for (int64_t at = 0; at < count; at++)
        barcodes[at] = nf_draw_barcode(&draws, chemistry->length);
    return nf_open_spaced_kit(context, chemistry, barcodes, count, count, kit);
}

/* The kernel would take the nearer of both directions, and so 0. */
static uint8_t to_own_complement(const uint8_t *bases, int length) {
    int row[NF_LONGEST_BARCODE + 1] = {0};
    for (int j = 0; j <= length; j++) row[j] = j;
    for (int i = 1; i <= length; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            const int changed = diagonal + (bases[i - 1] != 3 - bases[length - j]);
            diagonal = row[j];
            row[j] = (int)nf_min(changed, 1 + nf_min(row[j], row[j - 1]));
        }
    }
    return (uint8_t)row[length];
}

void nf_edit_distances(const nf_spaced_kit *kit, int64_t count, const nf_barcode *barcode,
                       int64_t own, uint8_t *distances) {
    kit->edit->distances(&kit->planes, count, barcode->bases, kit->chemistry->length, distances);
    distances[own] = to_own_complement(barcode->bases, kit->chemistry->length);
}

static int64_t least_at(const uint8_t *distances, int64_t count) {
    uint8_t least = UINT8_MAX;
    for (int64_t at = 0; at < count; at++) least = distances[at] < least ? distances[at] : least;
    return (const uint8_t *)memchr(distances, least, (size_t)count) - distances;
}

nf_status nf_usual_min_edit(nf_context *context, const nf_chemistry *chemistry, int64_t count,
                            int *min_edit) {
    enum { PROBES = 64 };
    const nf_scope scope = nf_scope_open(context);
    nf_spaced_kit kit;
    uint8_t *distances;
    NF_TRY(nf_draw_kit(context, chemistry, count, nf_draws_for(0, 2), &kit));
    NF_TRY(nf_alloc(context, NF_CPU, count + NF_BLOCK, 1, "the edit distances", &distances));
    int histogram[NF_LONGEST_BARCODE + 1] = {0};
    nf_draws draws = nf_draws_for(0, 3);
    for (int probe = 0; probe < PROBES; probe++) {
        const nf_barcode barcode = nf_draw_barcode(&draws, chemistry->length);
        nf_edit_distances(&kit, count, &barcode, 0, distances);
        histogram[distances[least_at(distances, count)]]++;
    }
    int distance = chemistry->length;
    for (int keeping = histogram[distance]; keeping < PROBES / 2;) keeping += histogram[--distance];
    *min_edit = (int)nf_max(1, distance);
    nf_scope_close(context, scope);
    return NF_OK;
}

typedef struct search {
    const nf_spaced_kit *kit;
    const nf_level_kernels *levels;
    nf_nearest_barcodes *nearest;
    uint8_t *strands, *scratch;
} search;

static nf_status search_around(void *state, int64_t own, int worker) {
    const search *job = state;
    const nf_spaced_kit *kit = job->kit;
    int least = INT32_MAX;
    job->nearest->by_signal[own] = -1;
    for (int strand = 0; strand < kit->chemistry->flanks.strands; strand++) {
        nf_level_probe probe;
        nf_make_probe(kit->chemistry, kit->barcodes + own, strand, own, &probe);
        for (int64_t first = 0; first < kit->room; first += NF_BLOCK) {
            uint16_t distances[NF_BLOCK];
            job->levels->distances(nf_rows_of(&kit->tables[strand], first), kit->chemistry->states,
                                   &probe, distances);
            for (int64_t at = first; at < nf_min(first + NF_BLOCK, kit->room); at++) {
                if (distances[at - first] >= least || at == own) continue;
                least = distances[at - first];
                job->nearest->by_signal[own] = at;
                job->strands[own] = (uint8_t)strand;
            }
        }
    }
    job->nearest->distances[own] = kit->room > 1 ? (double)least / NF_DISTANCE_UNIT : INFINITY;
    uint8_t *edits = job->scratch + worker * (kit->room + NF_BLOCK);
    nf_edit_distances(kit, kit->room, kit->barcodes + own, own, edits);
    job->nearest->by_edit[own] = least_at(edits, kit->room);
    job->nearest->edits[own] = edits[job->nearest->by_edit[own]];
    return NF_OK;
}

nf_status nf_find_nearest_barcodes(nf_context *context, const nf_spaced_kit *kit,
                                   nf_nearest_barcodes *nearest) {
    static const char what[] = "the nearest barcodes";
    const int64_t count = kit->room;
    const int workers = nf_workers_for(context, count, 40e-9 * (double)(count * count));
    search job = {kit, nf_level_kernels_for(context->isa), .nearest = nearest};
    NF_TRY(nf_alloc(context, NF_CPU, 3 * count, sizeof(int64_t), what, &nearest->by_signal));
    nearest->by_edit = nearest->by_signal + count;
    nearest->edits = nearest->by_edit + count;
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof(double), what, &nearest->distances));
    NF_TRY(nf_alloc_zeros(context, count, 1, what, &job.strands));
    NF_TRY(nf_alloc(context, NF_CPU, workers * (count + NF_BLOCK), 1, what, &job.scratch));
    NF_TRY(nf_parallel_for(context, workers, count, search_around, &job));
    nearest->closest = 0;
    for (int64_t at = 1; at < count; at++)
        if (nearest->distances[at] < nearest->distances[nearest->closest]) nearest->closest = at;
    nearest->closest_strand = job.strands[nearest->closest];
    return NF_OK;
}
