/* nf_barcodes_check. Its reads are single barcodes between short flanks, and each is given to the
 * barcode that fits best, however poorly: so the errors are the kit's, and not the thresholds'. */
#include <string.h>

#include "core/memory.h"
#include "core/options.h"
#include "core/progress.h"
#include "core/result.h"
#include "core/threads.h"
#include "jobs/barcodes/decoder.h"
#include "jobs/barcodes/rules.h"
#include "jobs/barcodes/spacing.h"
#include "jobs/barcodes/squiggle.h"

enum { LONGEST_READ = 2048, FLANK_STATES = 4 };

typedef struct trial {
    const nf_review_options *options;
    const nf_spaced_kit *kit;
    int strand;
    int64_t first; /* of the batch, among the strand's reads */
    float *samples;
    nf_array *reads;
} trial;

/* Each read has a pore of its own, so that the figure does not hang on one draw of model errors. */
static nf_status make_read(void *state, int64_t index, int worker) {
    (void)worker;
    const trial *job = state;
    const nf_chemistry *chemistry = job->kit->chemistry;
    const int64_t number = job->first + index;
    nf_draws draws = nf_draws_for(job->options->seed, (uint64_t)(2 * number + job->strand + 1));
    nf_construct construct;
    nf_build_construct(chemistry, job->kit->barcodes + number % job->kit->room, job->strand,
                       chemistry->k - 1 + FLANK_STATES, true, &construct);
    float *samples = job->samples + index * LONGEST_READ;
    nf_squiggle signal = nf_start_squiggle(chemistry, ~draws.seed, job->options->noise, &draws,
                                           samples, LONGEST_READ);
    nf_pass_bases(&signal, construct.bases, construct.length);
    job->reads[index] = nf_array_1d(samples, NF_FLOAT32, signal.count);
    return NF_OK;
}

/* Adds each barcode's errors to `errors`, unless that is NULL. */
static nf_status misread(nf_context *context, const nf_review_options *options,
                         const nf_spaced_kit *kit, int64_t *errors, double *share) {
    const nf_scope scope = nf_scope_open(context);
    const int strands = kit->chemistry->flanks.strands;
    trial job = {.options = options, kit};
    nf_read_decoder decoder;
    NF_TRY(nf_open_read_decoder(context, kit->chemistry, kit->barcodes, kit->room, options->reads,
                                &decoder));
    NF_TRY(nf_alloc(context, NF_CPU, decoder.room * LONGEST_READ, sizeof(float), "the reads",
                    &job.samples));
    NF_TRY(nf_alloc(context, NF_CPU, decoder.room, sizeof(nf_array), "the reads", &job.reads));
    int64_t wrong = 0;
    for (job.strand = 0; job.strand < strands; job.strand++) {
        const int64_t reads = options->reads / strands + (job.strand < options->reads % strands);
        for (job.first = 0; job.first < reads; job.first += decoder.room) {
            const int64_t count = nf_min(decoder.room, reads - job.first);
            NF_TRY(nf_parallel_for(context, decoder.workers, count, make_read, &job));
            NF_TRY(nf_decode_bare(context, &decoder, job.strand, job.reads, count));
            for (int64_t at = 0; at < count; at++) {
                const int64_t truth = (job.first + at) % kit->room;
                const bool is_wrong = decoder.ends[job.strand][at].fault ||
                                      nf_barcode_of_fit(decoder.fits[job.strand][at]) != truth;
                wrong += is_wrong;
                if (errors) errors[truth] += is_wrong;
            }
            NF_TRY(nf_progress_add(context, 0, (double)count));
        }
    }
    *share = (double)wrong / (double)options->reads;
    nf_scope_close(context, scope);
    return NF_OK;
}

static nf_status list_broken(nf_context *context, const nf_review_options *options,
                             const nf_spaced_kit *kit, const int64_t *edits, nf_result *result) {
    static const char *const names[] = {" gc",       " max_run", " max_repeat",
                                        " max_stem", " avoid",   " min_edit"};
    char lists[1 << NF_CONSTRAINT_COUNT][64] = {{0}};
    for (size_t set = 0; set < NF_COUNT_OF(lists); set++) {
        char *to = lists[set];
        for (int at = 0; at < NF_CONSTRAINT_COUNT; at++)
            if (set >> at & 1) to = stpcpy(to, names[at]);
    }
    nf_rules rules;
    int usual = 0;
    const char **texts;
    NF_TRY(nf_read_rules(context, options->gc, options->avoid, options->max_run,
                         options->max_repeat, options->max_stem, &rules));
    if (!options->min_edit) NF_TRY(nf_usual_min_edit(context, kit->chemistry, kit->room, &usual));
    const int64_t min_edit = options->min_edit ? options->min_edit : usual;
    NF_TRY(nf_alloc(context, NF_CPU, kit->room, sizeof *texts, "the constraints", &texts));
    for (int64_t barcode = 0; barcode < kit->room; barcode++) {
        int breaches[NF_CONSTRAINT_COUNT], set = 0;
        (void)nf_count_breaches(&rules, kit->chemistry, kit->barcodes + barcode, breaches);
        breaches[NF_CONSTRAINT_EDIT] = edits[barcode] < min_edit;
        for (int at = 0; at < NF_CONSTRAINT_COUNT; at++) set |= (breaches[at] > 0) << at;
        texts[barcode] = lists[set] + 1;
    }
    NF_TRY(nf_result_copy_array(context, result, "min_edit", nf_array_1d(&min_edit, NF_INT64, 1)));
    return nf_result_copy_texts(context, result, "broken", texts, kit->room);
}

static nf_status show_closest(nf_context *context, const nf_spaced_kit *kit,
                              const nf_nearest_barcodes *nearest, nf_result *result) {
    const int64_t pair[] = {nearest->closest, nearest->by_signal[nearest->closest]};
    const int states = kit->chemistry->states;
    double both[2 * NF_MOST_STATES];
    for (int side = 0; side < 2; side++) {
        float levels[NF_MOST_STATES];
        nf_expected_signal(kit->chemistry, kit->barcodes + pair[side], nearest->closest_strand,
                           levels);
        for (int at = 0; at < states; at++) both[side * states + at] = levels[at];
    }
    NF_TRY(nf_result_copy_array(context, result, "closest_pair", nf_array_1d(pair, NF_INT64, 2)));
    return nf_result_copy_array(context, result, "closest_levels",
                                nf_array_2d(both, NF_FLOAT64, 2, states));
}

static nf_status review(nf_context *context, const nf_kit *given_kit, const nf_array *pore_model,
                        const nf_review_options *given, nf_result *result) {
    nf_review_options options;
    nf_chemistry chemistry;
    nf_barcode *barcodes;
    int length = 0;
    NF_TRY(nf_read_options(context, &nf_review_table, given, &options));
    NF_TRY(nf_read_kit(context, given_kit, 0, &barcodes, &length));
    const int64_t count = given_kit->count;
    if (count < 2)
        return nf_fail(context, NF_ERROR_VALUE, "a kit of one barcode has no pair to check");
    NF_TRY(nf_read_chemistry(context, pore_model, nf_flanks_of(options.flanks, given_kit), length,
                             &chemistry));
    NF_TRY(nf_choose_device(context, NULL, 0,
                            nf_estimate_decoding(context, &chemistry, count, options.reads / 3)));

    nf_spaced_kit kit, random;
    nf_nearest_barcodes nearest, random_nearest;
    int64_t *errors;
    double error, random_error;
    nf_progress_start(context, "reads", 2 * (double)options.reads);
    NF_TRY(nf_open_spaced_kit(context, &chemistry, barcodes, count, count, &kit));
    NF_TRY(nf_draw_kit(context, &chemistry, count, nf_draws_for(options.seed, 0), &random));
    NF_TRY(nf_find_nearest_barcodes(context, &kit, &nearest));
    NF_TRY(nf_find_nearest_barcodes(context, &random, &random_nearest));
    NF_TRY(nf_alloc_zeros(context, count, sizeof *errors, "the errors", &errors));
    NF_TRY(misread(context, &options, &kit, errors, &error));
    NF_TRY(misread(context, &options, &random, NULL, &random_error));

    const struct {
        const char *name;
        nf_array array;
    } parts[] = {{"nearest", nf_array_1d(nearest.by_signal, NF_INT64, count)},
                 {"distances", nf_array_1d(nearest.distances, NF_FLOAT64, count)},
                 {"edit_nearest", nf_array_1d(nearest.by_edit, NF_INT64, count)},
                 {"edit_distances", nf_array_1d(nearest.edits, NF_INT64, count)},
                 {"random_distances", nf_array_1d(random_nearest.distances, NF_FLOAT64, count)},
                 {"errors", nf_array_1d(errors, NF_INT64, count)},
                 {"error", nf_array_1d(&error, NF_FLOAT64, 1)},
                 {"random_error", nf_array_1d(&random_error, NF_FLOAT64, 1)}};
    for (size_t at = 0; at < NF_COUNT_OF(parts); at++)
        NF_TRY(nf_result_copy_array(context, result, parts[at].name, parts[at].array));
    NF_TRY(show_closest(context, &kit, &nearest, result));
    return list_broken(context, &options, &kit, nearest.edits, result);
}

nf_status nf_barcodes_check(nf_context *context, const nf_kit *kit, const nf_array *pore_model,
                            const nf_review_options *options, nf_result **result) {
    NF_RETURN_RESULT(context, result, review(context, kit, pore_model, options, *result));
}
