/* GPU-ED: the best z-normalised match of a query, with both files raw float64. */
#include <inttypes.h>
#include <stdio.h>

#include "compat/compat.h"
#include "input/recording.h"
#include "output/measure.h"

enum { QUERY, SUBJECT, QUERY_LENGTH, SUBJECT_LENGTH };

static void open_raw(session *job, const char *path, int64_t needed, recording *file) {
    nf_stream_options options = NF_STREAM_OPTIONS_INIT;
    options.raw = NF_FLOAT64;
    open_recording(job, path, &options, file);
    const int64_t held = file->info.length;
    if (held >= 0 && held < needed) fail_short(file, held, needed);
}

static void run(session *job, const char *const *values) {
    recording files[2] = {{0}};
    int64_t m = parse_whole("M", values[QUERY_LENGTH], 1);
    int64_t n = parse_whole("N", values[SUBJECT_LENGTH], 1);
    if (m > n) fail_usage("M is %" PRId64 ", which is more than N, %" PRId64, m, n);
    open_raw(job, values[QUERY], m, &files[QUERY]);
    open_raw(job, values[SUBJECT], n, &files[SUBJECT]);
    double *query = allocate(job, (double)m, sizeof *query, "the query");
    int64_t count = read_recording(&files[QUERY], query, m);
    if (count < m) fail_short(&files[QUERY], count, m);
    job->inputs[QUERY].name = files[QUERY].name;
    job->inputs[QUERY].series = (nf_collection){nf_array_2d(query, NF_FLOAT64, 1, m), NULL, 1};
    job->inputs[SUBJECT].name = files[SUBJECT].name;
    check_query(&files[QUERY], &job->inputs[QUERY].series.values, 0);
    const nf_measure measure = measure_of_search(&job->given.search);
    tell_measure(&measure);
    search_recording(job, &files[SUBJECT], n, NULL);

    const nf_array *positions = nf_result_array(job->result, "positions");
    if (positions->shape[0] == 0)
        fail("every window of %s holds NaN or infinity", files[SUBJECT].name);
    tell("searched %s", describe_effort(job).text);
    printf("distance: %g\nlocation: %" PRId64 "\n",
           *(const double *)nf_result_array(job->result, "distances")->data,
           *(const int64_t *)positions->data);
    for (size_t at = 0; at < COUNT_OF(files); at++) close_recording(&files[at]);
}

const drop_in GPU_ED = {
    .name = "GPU-ED",
    .usage = "QUERY SUBJECT M N",
    .flags = {"QUERY", "SUBJECT", "M", "N"},
    .by_position = true,
    .folders = 2,
    .run = run,
};
