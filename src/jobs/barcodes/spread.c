/* Local search on a kit. A barcode gives way to a mutant that is less confused with the rest,
 * summed over barcodes and strands. A batch of barcodes is mutated at once, against the kit as it
 * stood. Its size depends on the count alone, so a seed gives one kit on any machine. */
#include <string.h>

#include "core/memory.h"
#include "core/progress.h"
#include "core/threads.h"
#include "jobs/barcodes/design.h"

enum { CANDIDATES = 16, BATCHES = 16, LARGEST_BATCH = 512 }; /* the first is the barcode itself */

/* Threshold accepting: the tolerance falls from this to 1, which the last fifth of the rounds have.
 */
static const double FIRST_TOLERANCE = 6;

typedef struct batch {
    const nf_design *design;
    uint64_t seed;        /* of the round */
    int64_t first, count; /* barcodes */
    double tolerance;     /* a mutant may be this many times as confused */
    nf_barcode *candidates;
    nf_level_probe *probes[2]; /* by strand */
    uint64_t *sums[2];
    int *winners;
    uint8_t *scratch; /* for each worker, as are the planes */
    uint64_t *planes;
} batch;

static nf_status propose(void *state, int64_t slot, int worker) {
    enum { ATTEMPTS = 20 };
    (void)worker;
    const batch *job = state;
    const nf_chemistry *chemistry = &job->design->chemistry;
    const int64_t own = job->first + slot;
    const nf_barcode *current = job->design->kit.barcodes + own;
    nf_draws draws = nf_draws_for(job->seed, (uint64_t)own);
    for (int64_t at = slot * CANDIDATES; at < (slot + 1) * CANDIDATES; at++) {
        job->candidates[at] = *current;
        for (int attempt = 0; at % CANDIDATES > 0 && attempt < ATTEMPTS; attempt++) {
            nf_barcode mutant = *current;
            nf_mutate(&draws, chemistry->length, &mutant);
            if (memcmp(&mutant, current, sizeof mutant) == 0 ||
                !nf_meets_rules(&job->design->rules, chemistry, &mutant))
                continue;
            job->candidates[at] = mutant;
            break;
        }
        for (int strand = 0; strand < chemistry->flanks.strands; strand++)
            nf_make_probe(chemistry, job->candidates + at, strand, own, job->probes[strand] + at);
    }
    return NF_OK;
}

/* The barcodes that a mutant of barcode `own` could come too near to. Returns how many. */
static int64_t list_rivals(const nf_design *design, int64_t own, uint8_t *distances,
                           const nf_bit_planes *rivals) {
    const nf_spaced_kit *kit = &design->kit;
    kit->edit->distances(&kit->planes, kit->room, kit->barcodes[own].bases, kit->chemistry->length,
                         distances);
    int64_t count = 0;
    for (int64_t at = 0; at < kit->room; at++) {
        if (distances[at] >= design->min_edit + NF_WIDEST_MUTATION || at == own) continue;
        rivals->low[count] = kit->planes.low[at];
        rivals->high[count++] = kit->planes.high[at];
    }
    return count;
}

/* The best candidate that keeps its edit distances. */
static nf_status choose(void *state, int64_t slot, int worker) {
    const batch *job = state;
    const int64_t stride = job->design->kit.room + NF_BLOCK;
    uint8_t *distances = job->scratch + worker * stride;
    uint64_t *planes = job->planes + 2 * stride * worker;
    nf_spaced_kit rivals = job->design->kit;
    rivals.planes = (nf_bit_planes){planes, planes + stride};
    int64_t count = -1;
    double sums[CANDIDATES];
    for (int at = 0; at < CANDIDATES; at++)
        sums[at] =
            (double)(job->sums[0][slot * CANDIDATES + at] + job->sums[1][slot * CANDIDATES + at]);
    sums[0] *= job->tolerance;
    for (;;) {
        int best = 0;
        for (int at = 1; at < CANDIDATES; at++)
            if (sums[at] < sums[best]) best = at;
        job->winners[slot] = best;
        if (best == 0) return NF_OK;
        if (count < 0)
            count = list_rivals(job->design, job->first + slot, distances, &rivals.planes);
        const nf_barcode *winner = job->candidates + slot * CANDIDATES + best;
        if (!nf_missing_edits(&rivals, count, winner, job->design->min_edit, distances))
            return NF_OK;
        sums[best] = INFINITY;
    }
}

/* A winner was measured against the batch's old barcodes, and must now meet the new ones. */
static void apply(const batch *job) {
    const nf_spaced_kit *kit = &job->design->kit;
    const int64_t from = job->first / NF_BLOCK * NF_BLOCK;
    const nf_bit_planes planes = {kit->planes.low + from, kit->planes.high + from};
    for (int64_t slot = 0; slot < job->count; slot++) {
        if (job->winners[slot] == 0) continue;
        const nf_barcode *winner = job->candidates + slot * CANDIDATES + job->winners[slot];
        const int64_t earlier = job->first + slot - from;
        kit->edit->distances(&planes, earlier, winner->bases, kit->chemistry->length, job->scratch);
        bool is_near = false;
        for (int64_t at = 0; at < earlier; at++)
            is_near |= job->scratch[at] < job->design->min_edit;
        if (!is_near) nf_set_barcode(kit, job->first + slot, winner);
    }
}

/* Puts the usual distance to a nearest barcode where nf_confusion has room on both sides. */
static int find_horizon(const nf_context *context, const nf_spaced_kit *kit) {
    enum { PROBES = 32, OCTAVES_BEYOND = 20 };
    int64_t sum = 0;
    for (int64_t probe = 0; probe < PROBES; probe++) {
        const int64_t own = kit->room - 1 - probe * kit->room / PROBES;
        nf_level_probe states;
        nf_make_probe(kit->chemistry, kit->barcodes + own, 0, own, &states);
        int least = NF_OUTSIDE_BAND;
        for (int64_t first = 0; first < kit->room; first += NF_BLOCK) {
            uint16_t distances[NF_BLOCK];
            nf_level_kernels_for(context->isa)
                ->distances(nf_rows_of(&kit->tables[0], first), kit->chemistry->states, &states,
                            distances);
            for (int64_t at = first; at < nf_min(first + NF_BLOCK, kit->room); at++)
                if (at != own) least = (int)nf_min(least, distances[at - first]);
        }
        sum += least;
    }
    return (int)(sum / PROBES) + OCTAVES_BEYOND * NF_HALVING;
}

static nf_status improve(nf_context *context, batch *job, int workers, int horizon) {
    const nf_spaced_kit *kit = &job->design->kit;
    NF_TRY(nf_parallel_for(context, workers, job->count, propose, job));
    for (int strand = 0; strand < kit->chemistry->flanks.strands; strand++)
        NF_TRY(nf_barcode_ops_of(context)->sum_confusion(
            context, &kit->tables[strand], job->probes[strand], job->count * CANDIDATES, horizon,
            job->sums[strand]));
    NF_TRY(nf_parallel_for(context, workers, job->count, choose, job));
    apply(job);
    return nf_progress_add(context, 0, (double)job->count);
}

nf_status nf_spread_kit(nf_context *context, const nf_design *design) {
    static const char what[] = "the candidates";
    const int64_t count = design->kit.room, rounds = design->options.rounds;
    if (count < 2 || count == design->kept) return NF_OK;
    const int64_t size = nf_min(LARGEST_BATCH, nf_ceil_div(count, BATCHES));
    const int workers = nf_workers_for(context, size, 1e-3 * (double)size);
    batch job = {.design = design};
    NF_TRY(nf_alloc(context, NF_CPU, size * CANDIDATES, sizeof(nf_barcode), what, &job.candidates));
    for (int strand = 0; strand < 2; strand++) {
        NF_TRY(nf_alloc(context, NF_CPU, size * CANDIDATES, sizeof(nf_level_probe), what,
                        &job.probes[strand]));
        NF_TRY(
            nf_alloc_zeros(context, size * CANDIDATES, sizeof(uint64_t), what, &job.sums[strand]));
    }
    NF_TRY(nf_alloc(context, NF_CPU, size, sizeof(int), what, &job.winners));
    NF_TRY(nf_alloc(context, NF_CPU, workers * (count + NF_BLOCK), 1, what, &job.scratch));
    NF_TRY(nf_alloc_zeros(context, 2 * (count + NF_BLOCK) * workers, sizeof(uint64_t), what,
                          &job.planes));
    nf_progress_start(context, "mutations", (double)rounds * (double)(count - design->kept));
    for (int64_t round = 0; round < rounds; round++) {
        const int horizon = find_horizon(context, &design->kit);
        job.seed = nf_draws_for(design->options.seed, (uint64_t)(NF_MOST_BARCODES + round)).seed;
        job.tolerance =
            1 + (FIRST_TOLERANCE - 1) * fmax(0, 1 - (double)round / (0.8 * (double)rounds));
        for (job.first = design->kept; job.first < count; job.first += size) {
            job.count = nf_min(size, count - job.first);
            NF_TRY(improve(context, &job, workers, horizon));
        }
    }
    return NF_OK;
}
