/* nearfar neighbors. */
#include <inttypes.h>
#include <string.h>

#include "output/columns.h"
#include "output/measure.h"
#include "plot/plot.h"

static void tell_error_rate(const session *job, const int64_t *neighbors) {
    int64_t count, wrong = 0;
    const char *const *labels = nf_result_texts(job->inputs[0].loaded, "labels", &count);
    const char *const *known = nf_result_texts(last_input(job)->loaded, "labels", NULL);
    if (!labels || !known) return;
    for (int64_t at = 0; at < count; at++)
        wrong += strcmp(labels[at], known[neighbors[at * job->given.neighbors.k]]) != 0;
    tell("1-NN error: %" PRId64 " of %" PRId64 " (%.4f)%s", wrong, count,
         (double)wrong / (double)count, job->given.input_count == 1 ? ", leaving one out" : "");
}

static outcome write_neighbors(session *job, const nf_array *indices, const nf_array *distances) {
    const int64_t k = job->given.neighbors.k;
    report result = {.rows = indices->shape[0] * k};
    int64_t *queries, *ranks;
    TRY(allocate(job, (double)result.rows, sizeof *queries, "the neighbours", &queries));
    TRY(allocate(job, (double)result.rows, sizeof *ranks, "the neighbours", &ranks));
    for (int64_t row = 0; row < result.rows; row++) {
        queries[row] = row / k;
        ranks[row] = row % k;
    }
    TRY(add_column(job, &result, (column){.heading = "query", NF_INT64, queries}));
    TRY(add_column(job, &result, (column){.heading = "rank", NF_INT64, ranks}));
    TRY(add_column(job, &result, (column){.heading = "neighbor", NF_INT64, indices->data}));
    TRY(add_column(job, &result,
                   (column){.heading = "distance", distances->dtype, distances->data}));
    TRY(add_input_columns(job, &result, &job->inputs[0], "", queries));
    TRY(add_input_columns(job, &result, last_input(job), "neighbor_", indices->data));
    return write_report(&job->out, job->form, &result);
}

static outcome run(session *job) {
    TRY(read_inputs(job, NF_CONTENT_COLLECTION));
    tell_measure(&job->given.measure);
    const input *first = &job->inputs[0], *last = last_input(job);
    const int64_t count = first->series.count, k = job->given.neighbors.k;
    const int64_t candidates = last->series.count - (last == first);
    if (k > candidates)
        return fail(FAILED, "-k is %" PRId64 ", but %s has only %" PRId64 "%s series", k,
                    last->name, candidates, last == first ? " other" : "");
    nf_array indices = nf_array_2d(NULL, NF_INT64, count, k);
    nf_array distances = nf_array_2d(NULL, (nf_dtype)working_type(job), count, k);
    const double places = (double)count * (double)k;
    TRY(allocate(job, places, sizeof(int64_t), "the neighbours", &indices.data));
    TRY(allocate(job, places, nf_dtype_size(distances.dtype), "the neighbours", &distances.data));

    nf_neighbors_options options = job->given.neighbors;
    options.measure = &job->given.measure;
    TRY(check_job(job,
                  nf_neighbors(job->context, &first->series, last == first ? NULL : &last->series,
                               &options, &indices, &distances)));
    TRY(write_neighbors(job, &indices, &distances));
    tell("%" PRId64 " neighbour%s for each of %" PRId64 " series, %s", k, k == 1 ? "" : "s", count,
         describe_effort(job).text);
    tell_error_rate(job, indices.data);
    return job->given.plot ? plot_neighbors(job, &indices, &distances) : DONE;
}

const command NEIGHBORS_COMMAND = {
    .name = "neighbors",
    .operands = "A [B]",
    .least_inputs = 1,
    .most_inputs = 2,
    .groups = FOR_NEIGHBORS | FOR_MEASURE | FOR_READING | FOR_MATCHING | FOR_OUTPUT | FOR_ALL,
    .summary = "the nearest series to each series",
    .details = "Writes query,rank,neighbor,distance: for each series of A, its nearest in B, or "
               "in A without itself. All three count from 0. With labels, the summary gives the "
               "1-NN error.",
    .run = run,
};
