/* nf_demux: from the scores at a read's ends to its barcode, or the reason for none. */
#include <inttypes.h>
#include <stdio.h>

#include "core/array.h"
#include "core/memory.h"
#include "core/options.h"
#include "core/progress.h"
#include "core/result.h"
#include "core/threads.h"
#include "jobs/barcodes/decoder.h"

/* Costs. Flanks fit somewhere in random DNA by up to CHANCE, so no weaker fit may count against
 * "some other barcode". */
enum {
    CHANCE = 14 * NF_NAT,
    CLEAR_FLANKS = 16 * NF_NAT,
    BEYOND_ADAPTER = 4 * NF_NAT,
    NO_FIRST_BARCODE = 2 * NF_NAT,
    OBJECTION_EASE = 2 * NF_NAT, /* an end needs less to bar a call than to make one */
    READS_PER_TASK = 64,
    VOTERS = 32,
    LEAST_VOTES = 3 /* on the kind of flanks */
};

typedef struct sorting {
    nf_demux_options options;
    nf_read_decoder decoder;
    int strands;
    double prior;         /* taken off each score */
    int64_t first, count; /* the batch */
    int64_t *barcodes, *reasons, *starts, *ends;
    double *scores, *margins;
} sorting;

const char *nf_reason_name(int64_t reason) {
    static const char *const names[NF_REASON_COUNT] = {
        "", "too_short", "damaged", "no_barcode", "other_barcode", "ambiguous", "ends_disagree"};
    return reason >= 0 && reason < NF_REASON_COUNT ? names[reason] : NULL;
}

/* An end's log-odds for each barcode are `other` less its cost. */
typedef struct evidence {
    const int16_t *costs; /* NULL if the end is of no use */
    int other;
} evidence;

static evidence evidence_at(const nf_read_decoder *decoder, int strand, int64_t read) {
    const nf_read_end *end = decoder->ends[strand] + read;
    const int other = (int)nf_min(nf_min(end->other, end->stump), -CHANCE);
    return (evidence){end->fault ? NULL : decoder->costs[strand] + read * decoder->stride, other};
}

static int odds_at(evidence end, int64_t barcode) {
    return end.costs ? end.other - end.costs[barcode] : -NF_UNREACHED;
}

/* Both ends show the barcode, or one alone. */
static int combine(int start, int end) {
    return (int)nf_max(start + end, nf_max(start, end - NO_FIRST_BARCODE));
}

typedef struct ranking {
    int64_t barcode;
    int best, second;
} ranking;

static ranking rank(evidence start, evidence end, int64_t count) {
    ranking found = {0, INT32_MIN, INT32_MIN};
    for (int64_t barcode = 0; barcode < count; barcode++) {
        const int odds = combine(odds_at(start, barcode), odds_at(end, barcode));
        if (odds <= found.second) continue;
        found = odds > found.best ? (ranking){barcode, odds, found.best}
                                  : (ranking){found.barcode, found.best, odds};
    }
    return found;
}

/* Whether an end by itself names another barcode, as a chimera's does. */
static bool objects(const sorting *job, evidence end, int64_t barcode, double prior) {
    int least = INT16_MAX;
    for (int64_t at = 0; end.costs && at < job->decoder.model.tables[0].count; at++)
        least = end.costs[at] < least ? end.costs[at] : least;
    return end.costs && least < end.costs[barcode] &&
           (double)(end.other - least + OBJECTION_EASE) / NF_NAT - prior >= job->options.min_score;
}

static nf_reason judge(const sorting *job, int64_t at) {
    const nf_read_decoder *decoder = &job->decoder;
    const int64_t read = job->first + at, count = decoder->model.tables[0].count;
    evidence ends[2] = {{NULL, 0}, {NULL, 0}};
    for (int strand = 0; strand < job->strands; strand++)
        ends[strand] = evidence_at(decoder, strand, at);
    job->barcodes[read] = job->starts[read] = job->ends[read] = -1;
    job->scores[read] = job->margins[read] = NAN;
    if (!ends[0].costs && !ends[1].costs) return decoder->ends[0][at].fault;

    const ranking found = rank(ends[0], ends[1], count);
    const double prior = job->prior;
    job->scores[read] = round(((double)found.best / NF_NAT - prior) * 100) / 100;
    job->margins[read] = count > 1 ? (double)(found.best - found.second) / NF_NAT : INFINITY;
    if (job->scores[read] < job->options.min_score) {
        if (decoder->ends[0][at].fault) return decoder->ends[0][at].fault;
        for (int strand = 0; strand < job->strands; strand++) {
            const nf_read_end *end = decoder->ends[strand] + at;
            if (end->other < nf_min(end->stump - BEYOND_ADAPTER, -CLEAR_FLANKS))
                return NF_REASON_OTHER_BARCODE;
        }
        return NF_REASON_NO_BARCODE;
    }
    if (ends[0].costs && ends[1].costs &&
        (objects(job, ends[0], found.barcode, prior) ||
         objects(job, ends[1], found.barcode, prior)))
        return NF_REASON_ENDS_DISAGREE;
    if (job->margins[read] < job->options.min_margin) return NF_REASON_AMBIGUOUS;

    const int start = odds_at(ends[0], found.barcode);
    const int strand =
        start < nf_min(odds_at(ends[1], found.barcode), (int64_t)(prior + 1) * NF_NAT);
    job->barcodes[read] = found.barcode;
    job->starts[read] = decoder->ends[strand][at].start;
    job->ends[read] = decoder->ends[strand][at].stop;
    return NF_REASON_NONE;
}

static nf_status judge_some(void *state, int64_t task, int worker) {
    (void)worker;
    const sorting *job = state;
    for (int64_t at = task * READS_PER_TASK; at < nf_min((task + 1) * READS_PER_TASK, job->count);
         at++)
        job->reasons[job->first + at] = judge(job, at);
    return NF_OK;
}

static nf_status check_signals(nf_context *context, const nf_array *signals, int64_t count) {
    NF_TRY(nf_check_least(context, "count", count, 0));
    if (count > 0 && !signals) return nf_fail(context, NF_ERROR_VALUE, "signals is NULL");
    for (int64_t at = 0; at < count; at++) {
        NF_TRY(nf_check_array(context, "a signal", signals + at));
        if (signals[at].ndim != 1 || signals[at].device != NF_CPU)
            return nf_fail(context, NF_ERROR_VALUE,
                           "signal %" PRId64 " must be a host array of one dimension", at);
    }
    return NF_OK;
}

/* How clearly each read starts with the flanks, as a cost. They are sought round any barcode, so a
 * kit of one serves. */
static nf_status fit_flanks(nf_context *context, const nf_chemistry *chemistry,
                            const nf_barcode *barcode, const nf_array *signals, int64_t count,
                            int *costs) {
    const nf_scope scope = nf_scope_open(context);
    nf_read_decoder decoder;
    NF_TRY(nf_open_read_decoder(context, chemistry, barcode, 1, count, &decoder));
    for (int64_t first = 0; first < count; first += decoder.room) {
        const int64_t some = nf_min(decoder.room, count - first);
        NF_TRY(nf_decode_reads(context, &decoder, 1, signals + first, some));
        for (int64_t at = 0; at < some; at++)
            costs[first + at] = decoder.ends[0][at].fault ? 0 : decoder.ends[0][at].other;
    }
    nf_scope_close(context, scope);
    return NF_OK;
}

/* Under the default flanks, half of a rapid kit's reads would lose their barcodes unnoticed. */
static nf_status refuse_rapid_reads(nf_context *context, nf_chemistry chemistry,
                                    const nf_barcode *barcode, const nf_array *signals,
                                    int64_t count) {
    int native[VOTERS] = {0}, rapid[VOTERS] = {0}, for_native = 0, for_rapid = 0;
    count = nf_min(count, VOTERS);
    NF_TRY(fit_flanks(context, &chemistry, barcode, signals, count, native));
    NF_TRY(nf_read_flanks(context, "rapid", &chemistry.flanks));
    NF_TRY(fit_flanks(context, &chemistry, barcode, signals, count, rapid));
    for (int64_t at = 0; at < count; at++) {
        for_native += native[at] < nf_min(rapid[at], -CLEAR_FLANKS);
        for_rapid += rapid[at] < nf_min(native[at], -CLEAR_FLANKS) - CHANCE;
    }
    if (for_rapid < LEAST_VOTES || for_rapid <= 2 * for_native) return NF_OK;
    return nf_fail(
        context, NF_ERROR_VALUE,
        "the reads show the flanks of a rapid kit; set {flanks} to rapid, or else to native");
}

static nf_status place_outputs(nf_context *context, int64_t count, nf_result *result,
                               sorting *job) {
    const nf_placing outputs = {.result = result};
    const struct {
        const char *name;
        nf_dtype dtype;
        void *address;
    } parts[] = {{"barcodes", NF_INT64, &job->barcodes}, {"reasons", NF_INT64, &job->reasons},
                 {"starts", NF_INT64, &job->starts},     {"ends", NF_INT64, &job->ends},
                 {"scores", NF_FLOAT64, &job->scores},   {"margins", NF_FLOAT64, &job->margins}};
    for (size_t at = 0; at < NF_COUNT_OF(parts); at++) {
        nf_array array = nf_array_1d(NULL, parts[at].dtype, count);
        NF_TRY(nf_place_output(context, &outputs, parts[at].name, &array));
        memcpy(parts[at].address, &array.data, sizeof array.data);
    }
    return NF_OK;
}

static nf_status sort_reads(nf_context *context, const nf_array *signals, int64_t count,
                            const nf_kit *kit, const nf_array *pore_model,
                            const nf_demux_options *given, nf_result *result) {
    sorting job;
    nf_chemistry chemistry;
    nf_barcode *barcodes;
    int length = 0;
    NF_TRY(nf_read_options(context, &nf_demux_table, given, &job.options));
    NF_TRY(check_signals(context, signals, count));
    NF_TRY(nf_read_kit(context, kit, 0, &barcodes, &length));
    NF_TRY(nf_refuse_repeats(context, kit, barcodes));
    const char *flanks = nf_flanks_of(job.options.flanks, kit);
    NF_TRY(nf_read_chemistry(context, pore_model, flanks, length, &chemistry));
    NF_TRY(nf_choose_device(context, NULL, 0,
                            nf_estimate_decoding(context, &chemistry, kit->count, count)));
    if (!flanks && count >= LEAST_VOTES)
        NF_TRY(refuse_rapid_reads(context, chemistry, barcodes, signals, count));
    NF_TRY(place_outputs(context, count, result, &job));
    NF_TRY(nf_open_read_decoder(context, &chemistry, barcodes, kit->count, count, &job.decoder));
    job.strands = chemistry.flanks.strands;
    /* The model of random DNA remembers one level, so any real DNA gains on it under long k-mers.
     */
    job.prior = log((double)kit->count) + 0.5 * (double)nf_max(0, chemistry.k - 6);
    nf_progress_start(context, "reads", (double)count);
    for (job.first = 0; job.first < count; job.first += job.count) {
        job.count = nf_min(job.decoder.room, count - job.first);
        NF_TRY(nf_decode_reads(context, &job.decoder, job.strands, signals + job.first, job.count));
        NF_TRY(nf_parallel_for(context, job.decoder.workers, nf_ceil_div(job.count, READS_PER_TASK),
                               judge_some, &job));
        NF_TRY(nf_progress_add(context, 0, (double)job.count));
    }
    return NF_OK;
}

nf_status nf_demux(nf_context *context, const nf_array *signals, int64_t count, const nf_kit *kit,
                   const nf_array *pore_model, const nf_demux_options *options,
                   nf_result **result) {
    NF_RETURN_RESULT(context, result,
                     sort_reads(context, signals, count, kit, pore_model, options, *result));
}
