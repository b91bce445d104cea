#include "commands/clustering.h"

#include <inttypes.h>
#include <string.h>

#include "output/columns.h"
#include "output/digits.h"
#include "output/measure.h"

nf_array read_rows(session *job, model *centers) {
    settings *given = &job->given;
    given->takes_vectors = !warps(given);
    const nf_content content = warps(given) ? NF_CONTENT_COLLECTION : NF_CONTENT_TABLE;
    if (centers) read_model_rows(job, centers, content);
    if (centers)
        read_new_rows(job, centers, content);
    else
        read_inputs(job, content);
    nf_measure measure = given->measure;
    measure.root = 0;
    if (warps(given))
        tell_measure(&measure);
    else if (given->center_metric == NF_METRIC_COSINE)
        tell("measure: cosine");
    else if (centers && centers->mean.data)
        tell("measure: Euclidean, on columns scaled as %s says", job->inputs[1].name);
    else
        tell("measure: Euclidean, on %s columns", given->scale ? "scaled" : "unscaled");
    const int64_t count = job->inputs[0].series.count;
    return nf_array_1d(allocate(job, (double)count, sizeof(int64_t), "the labels"), NF_INT64,
                       count);
}

void write_labels(session *job, const nf_array *labels) {
    report result = {.rows = labels->shape[0]};
    add_column(job, &result, (column){.heading = "cluster", NF_INT64, labels->data});
    add_input_columns(job, &result, &job->inputs[0], "", NULL);
    if (job->form == FORMAT_NPY) result.matrix = labels; /* which leaves out the columns */
    write_report(&job->out, job->form, &result);
}

int64_t cluster_count(const session *job) {
    return job->given.clusters ? job->given.clusters : job->inputs[1].series.count;
}

nf_init init_method(const settings *given) {
    return strcmp(given->init, "random") == 0 ? NF_INIT_RANDOM : NF_INIT_PLUS_PLUS;
}

void tell_fit(const session *job, int64_t k, const nf_kmeans_summary *summary) {
    if (!summary->converged && job->given.kmeans.max_iter > 0)
        tell_warning("the centres were still moving at --max-iter %" PRId64,
                     job->given.kmeans.max_iter);
    tell("%" PRId64 " cluster%s after %" PRId64 " iteration%s, %s", k, plural(k),
         summary->iterations, plural(summary->iterations), describe_effort(job).text);
    tell("inertia: %s%s", shortest_text(summary->inertia, NF_FLOAT64).text,
         job->given.scale                               ? ", of the scaled columns"
         : job->given.center_metric == NF_METRIC_COSINE ? ", the sum of 1 - cos"
                                                        : "");
}

void tell_sizes(session *job, const nf_array *labels, int64_t k) {
    double *sizes = allocate(job, (double)k, sizeof *sizes, "the clusters");
    for (int64_t row = 0; row < labels->shape[0]; row++)
        sizes[((const int64_t *)labels->data)[row]]++;
    tell_numbers("sizes", sizes, k);
}
