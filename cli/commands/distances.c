/* nearfar distances. */
#include <inttypes.h>

#include "output/columns.h"
#include "output/measure.h"
#include "plot/plot.h"

static void check(const settings *given) {
    if (given->distances.condensed && given->input_count > 1)
        fail_usage("--condensed takes one input, not two");
}

static void run(session *job) {
    read_inputs(job, NF_CONTENT_COLLECTION);
    tell_measure(&job->given.measure);
    const input *first = &job->inputs[0], *last = last_input(job);
    const int64_t rows = first->series.count, columns = last->series.count;
    const bool condensed = job->given.distances.condensed;
    const nf_dtype dtype = (nf_dtype)working_type(job);
    const double count = (double)rows * (condensed ? (double)(rows - 1) / 2 : (double)columns);
    void *values = allocate(job, count, nf_dtype_size((int32_t)dtype), "the distances");
    const nf_array matrix = condensed ? nf_array_1d(values, dtype, (int64_t)count)
                                      : nf_array_2d(values, dtype, rows, columns);

    check_job(job, nf_distances(job->context, &first->series, last == first ? NULL : &last->series,
                                &job->given.distances, &matrix));

    report result = {.rows = matrix.shape[0], .matrix_name = "distances", .matrix = &matrix};
    if (!condensed) {
        result.matrix_headings = nf_result_texts(last->loaded, "names", NULL);
        add_input_columns(job, &result, first, "", NULL);
    }
    write_report(&job->out, job->form, &result);
    tell("%" PRId64 " x %" PRId64 " distances%s, %s", rows, columns, condensed ? ", condensed" : "",
         describe_effort(job).text);
    if (job->given.plot) plot_distances(job, &matrix);
}

const command DISTANCES_COMMAND = {
    .name = "distances",
    .operands = "A [B]",
    .least_inputs = 1,
    .most_inputs = 2,
    .groups = FOR_DISTANCES | FOR_MEASURE | FOR_READING | FOR_MATCHING | FOR_OUTPUT | FOR_ALL,
    .summary = "the matrix of distances between series",
    .details = "Writes the distance from each series of A (a row) to each series of B, or of A "
               "itself (a column). Names and labels follow in further columns.",
    .check = check,
    .run = run,
};
