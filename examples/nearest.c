/* Finds the nearest of three series to a query, and the path that aligns the two. */
#include <inttypes.h>
#include <nearfar/nearfar.h>
#include <stdio.h>

static nf_status find_and_align(nf_context *context) {
    /* Series of different lengths lie end to end. */
    const double values[] = {0, 0, 0, 0, /**/ 0, 1, 3, 3, 1, /**/ 3, 2, 1};
    const int64_t offsets[] = {0, 4, 9, 12};
    const nf_collection known = {nf_array_1d(values, NF_FLOAT64, 12), offsets, 3};
    const double query[] = {0, 1, 3, 2};
    const nf_collection queries = {.values = nf_array_2d(query, NF_FLOAT64, 1, 4)};

    nf_measure measure = NF_MEASURE_INIT;
    measure.cost = NF_COST_ABSOLUTE;
    nf_neighbors_options options = NF_NEIGHBORS_OPTIONS_INIT;
    options.measure = &measure;

    /* Outputs of known size go into the caller's memory. */
    int64_t index = 0;
    double distance = 0;
    const nf_array indices = nf_array_2d(&index, NF_INT64, 1, 1);
    const nf_array distances = nf_array_2d(&distance, NF_FLOAT64, 1, 1);
    nf_status status = nf_neighbors(context, &queries, &known, &options, &indices, &distances);
    if (status != NF_OK) return status;
    printf("nearest: series %" PRId64 ", at %g\n", index, distance);

    /* The others come as a result, which the caller frees. */
    const nf_array x = nf_array_1d(query, NF_FLOAT64, 4);
    const nf_array y =
        nf_array_1d(values + offsets[index], NF_FLOAT64, offsets[index + 1] - offsets[index]);
    nf_result *result;
    status = nf_align(context, &x, &y, &measure, &result);
    if (status != NF_OK) return status;
    const nf_array *path = nf_result_array(result, "path");
    const int64_t *steps = path->data;
    printf("path:");
    for (int64_t at = 0; at < path->shape[0]; at++)
        printf(" (%" PRId64 ",%" PRId64 ")", steps[2 * at], steps[2 * at + 1]);
    printf("\n");
    nf_result_free(result);
    return NF_OK;
}

int main(void) {
    nf_context *context = nf_context_create();
    if (!context) return 1;
    const nf_status status = find_and_align(context);
    if (status != NF_OK) fprintf(stderr, "%s\n", nf_context_error(context));
    nf_context_free(context);
    return status != NF_OK;
}
