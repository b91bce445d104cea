/* pca: how many components of an uncentred table retain a percentage of its squares. */
#include <inttypes.h>
#include <stdio.h>

#include "compat/compat.h"

enum { TABLE, PERCENT, ALL = 100 };

static void run(session *job, const char *const *values) {
    int64_t percent = parse_whole("PERCENT", values[PERCENT], 0);
    if (percent > ALL) fail_usage("PERCENT must be at most 100, not %" PRId64, percent);
    job->given.reading.kind = NF_KIND_SHAPED;
    read_inputs(job, NF_CONTENT_TABLE);
    nf_pca_options options = NF_PCA_OPTIONS_INIT;
    options.k = percent == 0;
    options.retain = (double)percent / ALL;
    options.center = options.scores = 0;
    check_job(job, nf_pca(job->context, &job->inputs[0].series.values, &options, &job->result));

    const nf_array *ratios = nf_result_array(job->result, "variance_ratios");
    double reached = 0;
    for (int64_t at = 0; at < ratios->shape[0]; at++) reached += ((const double *)ratios->data)[at];
    tell("solved %s", describe_effort(job).text);
    printf("K GPU:%" PRId64 ", retention:%f\n", ratios->shape[0], ALL * reached);
}

const drop_in PCA_PROGRAM = {
    .name = "pca",
    .usage = "FILE PERCENT",
    .flags = {"FILE", "PERCENT"},
    .by_position = true,
    .folders = 1,
    .run = run,
};
