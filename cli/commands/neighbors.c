/* nearfar neighbors. */
#include <inttypes.h>
#include <string.h>

#include "commands/classes.h"
#include "output/columns.h"
#include "output/measure.h"
#include "plot/plot.h"

/* `voters` has a neighbour for each query, `stride` apart. */
static void tell_error_rate(const session *job, int64_t k, const int64_t *voters, int64_t stride) {
    int64_t count, wrong = 0;
    const char *const *labels = nf_result_texts(job->inputs[0].loaded, "labels", &count);
    const char *const *known = nf_result_texts(last_input(job)->loaded, "labels", NULL);
    if (!labels || !known) return;
    for (int64_t at = 0; at < count; at++)
        wrong += strcmp(labels[at], known[voters[at * stride]]) != 0;
    tell("%" PRId64 "-NN error: %" PRId64 " of %" PRId64 " (%.4f)%s", k, wrong, count,
         (double)wrong / (double)count, job->given.input_count == 1 ? ", leaving one out" : "");
}

static void add_positions(session *job, report *result, const nf_array *indices) {
    const int64_t count = indices->shape[0], k = indices->shape[1];
    const nf_array starts = allocate_matrix(job, NF_INT64, count, k, "the matches");
    const nf_array ends = allocate_matrix(job, NF_INT64, count, k, "the matches");
    char searched_on[sizeof job->device_used];
    memcpy(searched_on, job->device_used, sizeof searched_on);
    check_job(job, nf_locate(job->context, &job->inputs[0].series, &last_input(job)->series,
                             &job->given.measure, indices, &starts, &ends));
    memcpy(job->device_used, searched_on, sizeof searched_on);
    add_column(job, result, (column){.heading = "start", NF_INT64, starts.data});
    add_column(job, result, (column){.heading = "end", NF_INT64, ends.data});
}

static void write_neighbors(session *job, const nf_array *indices, const nf_array *distances,
                            const int64_t *winners) {
    const int64_t k = job->given.neighbors.k;
    report result = {.rows = indices->shape[0] * k};
    int64_t *queries = allocate(job, (double)result.rows, sizeof *queries, "the neighbours");
    int64_t *ranks = allocate(job, (double)result.rows, sizeof *ranks, "the neighbours");
    for (int64_t row = 0; row < result.rows; row++) {
        queries[row] = row / k;
        ranks[row] = row % k;
    }
    add_column(job, &result, (column){.heading = "query", NF_INT64, queries});
    add_column(job, &result, (column){.heading = "rank", NF_INT64, ranks});
    add_column(job, &result, (column){.heading = "neighbor", NF_INT64, indices->data});
    add_column(job, &result, (column){.heading = "distance", distances->dtype, distances->data});
    add_input_columns(job, &result, &job->inputs[0], "", queries);
    add_input_columns(job, &result, last_input(job), "neighbor_", indices->data);
    /* A .npy file keeps its four columns. */
    if (job->given.measure.open_ends && !job->given.takes_vectors && job->form != FORMAT_NPY)
        add_positions(job, &result, indices);
    if (winners) {
        const char *const *known = nf_result_texts(last_input(job)->loaded, "labels", NULL);
        const char **votes = allocate(job, (double)indices->shape[0], sizeof *votes, "the votes");
        for (int64_t at = 0; at < indices->shape[0]; at++) votes[at] = known[winners[at]];
        add_column(job, &result, (column){.heading = "vote", TEXTS, (const void *)votes, queries});
    }
    rename_repeats(job, &result);
    write_report(&job->out, job->form, &result);
}

static void run(session *job) {
    read_inputs(job, NF_CONTENT_COLLECTION);
    if (job->given.chooses_radius) choose_radius(job);
    tell_measure(&job->given.measure);
    const input *first = &job->inputs[0], *last = last_input(job);
    const int64_t count = first->series.count, k = job->given.neighbors.k;
    /* The library refuses a k above the candidates, which must not fail for memory first. */
    const int64_t room = k <= last->series.count ? k : 0;
    const nf_array indices = allocate_matrix(job, NF_INT64, count, room, "the neighbours");
    const nf_array distances =
        allocate_matrix(job, working_type(job), count, room, "the neighbours");

    check_job(job, nf_neighbors(job->context, &first->series, last == first ? NULL : &last->series,
                                &job->given.neighbors, &indices, &distances));
    const int64_t *winners = k > 1 ? count_votes(job, &indices) : NULL;
    write_neighbors(job, &indices, &distances, winners);
    tell("%" PRId64 " neighbour%s for each of %" PRId64 " series, %s", k, k == 1 ? "" : "s", count,
         describe_effort(job).text);
    tell_error_rate(job, 1, indices.data, k);
    if (winners) tell_error_rate(job, k, winners, 1);
    if (job->given.plot) plot_neighbors(job, &indices, &distances);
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
               "1-NN error. Several neighbours then vote: the column vote has their commonest "
               "label, or on a tie the nearest of those. --radius auto takes the radius with the "
               "fewest errors in the last input, leaving one out. With --open-ends, the columns "
               "start and end give the samples that match, without the last.",
    .run = run,
};
