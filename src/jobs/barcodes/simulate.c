/* nf_barcodes_simulate. A read depends on the seed and its number alone. */
#include "core/device.h"
#include "core/memory.h"
#include "core/options.h"
#include "core/progress.h"
#include "core/result.h"
#include "core/threads.h"
#include "jobs/barcodes/squiggle.h"

static const double CUT_SHORT = 0.3; /* the share of reads that lack their second barcode */

typedef struct simulation {
    nf_context *context;
    nf_simulate_options options;
    nf_chemistry chemistry;
    nf_barcode *barcodes;
    int64_t barcode_count;
    int64_t *truth, *offsets;
    float *samples; /* NULL while the reads are measured */
} simulation;

static void pass_construct(nf_squiggle *signal, const nf_barcode *barcode, int strand) {
    nf_construct construct;
    nf_build_construct(signal->chemistry, barcode, strand, NF_LONGEST_FLANK, false, &construct);
    nf_pass_bases(signal, construct.bases, construct.length);
}

/* A stall, the adapter, the barcode, the insert, and often the barcode's reverse complement. */
static nf_status make_read(void *state, int64_t index, int worker) {
    const simulation *job = state;
    const nf_simulate_options *options = &job->options;
    const nf_flanks *flanks = &job->chemistry.flanks;
    nf_draws draws = nf_draws_for(options->seed, (uint64_t)options->first + (uint64_t)index + 1);
    const double kind = nf_draw(&draws);
    const int64_t truth = kind < options->blank ? NF_BLANK_READ
                          : kind < options->blank + options->foreign
                              ? NF_FOREIGN_READ
                              : nf_draw_below(&draws, job->barcode_count);
    const nf_barcode barcode =
        truth >= 0 ? job->barcodes[truth] : nf_draw_barcode(&draws, job->chemistry.length);
    float *samples = job->samples ? job->samples + job->offsets[index] : NULL;
    nf_squiggle signal = nf_start_squiggle(&job->chemistry, nf_draws_for(options->seed, 0).seed,
                                           options->noise, &draws, samples, INT64_MAX);
    nf_hold_level(&signal, 0.3, 50 + nf_draw_below(&draws, 1500));
    nf_pass_random_bases(&signal, nf_draw_below(&draws, 20));
    nf_pass_bases(&signal, flanks->adapter.bases, flanks->adapter.length);
    if (truth != NF_BLANK_READ) pass_construct(&signal, &barcode, 0);
    nf_pass_random_bases(&signal, (int64_t)((0.5 + nf_draw(&draws)) * (double)options->insert));
    if (truth != NF_BLANK_READ && flanks->strands == 2 && nf_draw(&draws) >= CUT_SHORT)
        pass_construct(&signal, &barcode, 1);

    const double deviation = 11 + 4 * nf_draw(&draws), mean = 75 + 30 * nf_draw(&draws);
    for (int64_t at = 0; samples && at < signal.count; at++)
        samples[at] = (float)(mean + deviation * samples[at]);
    job->truth[index] = truth;
    if (!samples) job->offsets[index + 1] = signal.count;
    return nf_progress_add(job->context, worker, samples ? 0.75 : 0.25);
}

static nf_status place(nf_context *context, nf_result *result, const char *name, nf_dtype dtype,
                       int64_t count, void *address) {
    nf_array array = nf_array_1d(NULL, dtype, count);
    NF_TRY(nf_place_output(context, &(nf_placing){.result = result}, name, &array));
    memcpy(address, &array.data, sizeof array.data);
    return NF_OK;
}

static nf_status simulate(nf_context *context, const nf_kit *kit, const nf_array *pore_model,
                          int64_t count, const nf_simulate_options *given, nf_result *result) {
    simulation job = {.context = context};
    int length = 0;
    NF_TRY(nf_read_options(context, &nf_simulate_table, given, &job.options));
    NF_TRY(nf_check_least(context, NF_NAME("reads"), count, 1));
    NF_TRY(nf_read_kit(context, kit, 0, &job.barcodes, &length));
    NF_TRY(nf_read_chemistry(context, pore_model, nf_flanks_of(job.options.flanks, kit), length,
                             &job.chemistry));
    job.barcode_count = kit->count;
    nf_use_cpu(context);
    const double samples = (double)count * (9.0 * (double)job.options.insert + 1000);
    NF_TRY(nf_check_host_memory(context, samples * sizeof(float), "the reads"));
    NF_TRY(place(context, result, "barcodes", NF_INT64, count, &job.truth));
    NF_TRY(place(context, result, "offsets", NF_INT64, count + 1, &job.offsets));
    const int workers = nf_workers_for(context, count, samples * 10e-9);
    nf_progress_start(context, "reads", (double)count);
    NF_TRY(nf_parallel_for(context, workers, count, make_read, &job));
    job.offsets[0] = 0;
    for (int64_t at = 0; at < count; at++) job.offsets[at + 1] += job.offsets[at];
    NF_TRY(place(context, result, "data", NF_FLOAT32, job.offsets[count], &job.samples));
    return nf_parallel_for(context, workers, count, make_read, &job);
}

nf_status nf_barcodes_simulate(nf_context *context, const nf_kit *kit, const nf_array *pore_model,
                               int64_t count, const nf_simulate_options *options,
                               nf_result **result) {
    NF_RETURN_RESULT(context, result, simulate(context, kit, pore_model, count, options, *result));
}
