/* nearfar embed. */
#include <inttypes.h>

#include "commands/clustering.h"
#include "output/columns.h"
#include "output/measure.h"
#include "plot/plot.h"

static void write_map(session *job, const nf_array *points, const nf_array *labels) {
    const int64_t dims = points->shape[1];
    report result = {.rows = points->shape[0], "coordinates", points};
    result.matrix_headings = number_headings(job, "dim", dims);
    if (labels && job->form == FORMAT_NPY) { /* which would hold a matrix alone */
        result.matrix = NULL;
        for (int64_t at = 0; at < dims; at++)
            add_column(job, &result,
                       (column){result.matrix_headings[at], points->dtype, cell_of(points, 0, at),
                                NULL, dims});
    }
    if (labels) add_column(job, &result, (column){.heading = "cluster", NF_INT64, labels->data});
    if (job->form != FORMAT_NPY) add_input_columns(job, &result, &job->inputs[0], "", NULL);
    write_report(&job->out, job->form, &result);
}

static void run(session *job) {
    read_inputs(job, NF_CONTENT_COLLECTION);
    tell_measure(&job->given.measure);
    const nf_embed_options options = job->given.embed;
    check_job(job, nf_embed(job->context, &job->inputs[0].series, &options, &job->result));
    const nf_array *points = nf_result_array(job->result, "coordinates");
    const nf_array *labels = nf_result_array(job->result, "labels");
    const nf_array *landmarks = nf_result_array(job->result, "landmarks");
    write_map(job, points, labels);
    tell("a map of %" PRId64 " series in %" PRId64 " dimension%s, %s", points->shape[0],
         options.dims, plural(options.dims), describe_effort(job).text);
    if (landmarks) tell("landmarks: %" PRId64, landmarks->shape[0]);
    tell_numbers("eigenvalues", nf_result_array(job->result, "eigenvalues")->data, options.dims);
    if (labels) tell_sizes(job, labels, options.clusters);
    if (job->given.plot) plot_map(job);
}

const command EMBED_COMMAND = {
    .name = "embed",
    .operands = "A [--dims N] [--clusters N]",
    .least_inputs = 1,
    .most_inputs = 1,
    .groups = FOR_EMBED | FOR_MEASURE | FOR_READING | FOR_OUTPUT | FOR_ALL,
    .summary = "a map of a collection, on which similar series lie together",
    .details = "Writes dim0,dim1,...: the place of each series of A by Isomap, then its cluster "
               "with --clusters, and then its names, labels and other text. --plot draws the map, "
               "and what each cluster looks like.",
    .run = run,
};
