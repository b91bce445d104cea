#include "commands/clustering.h"

#include <inttypes.h>
#include <string.h>

#include "output/columns.h"
#include "output/digits.h"
#include "output/measure.h"

outcome read_rows(session *job, model *centers, nf_array *labels) {
    const settings *given = &job->given;
    const nf_content content = warps(given) ? NF_CONTENT_COLLECTION : NF_CONTENT_TABLE;
    if (centers) TRY(read_model_rows(job, centers, content));
    TRY(centers ? read_new_rows(job, centers, content) : read_inputs(job, content));
    nf_measure measure = given->measure;
    measure.root = 0;
    if (warps(given))
        tell_measure(&measure);
    else if (centers && centers->mean.data)
        tell("measure: Euclidean, on columns scaled as %s says", job->inputs[1].name);
    else
        tell("measure: Euclidean, on %s columns", given->scale ? "scaled" : "unscaled");
    *labels = nf_array_1d(NULL, NF_INT64, job->inputs[0].series.count);
    return allocate_array(job, "the labels", labels);
}

outcome write_labels(session *job, const nf_array *labels) {
    if (job->form == FORMAT_NPY)
        return write_report(&job->out, job->form, &(report){labels->shape[0], .matrix = labels});
    report result = {.rows = labels->shape[0]};
    TRY(add_column(job, &result, (column){.heading = "cluster", NF_INT64, labels->data}));
    TRY(add_input_columns(job, &result, &job->inputs[0], "", NULL));
    return write_report(&job->out, job->form, &result);
}

outcome settle_k(const session *job, int64_t start_count, int64_t *k) {
    const input *source = &job->inputs[0];
    const int64_t count = source->series.count;
    *k = job->given.clusters ? job->given.clusters : start_count;
    if (start_count > 0 && *k != start_count)
        return fail(FAILED, "-k is %" PRId64 ", but %s has %" PRId64 " centre%s", *k,
                    job->inputs[1].name, start_count, plural(start_count));
    if (*k <= count) return DONE;
    return fail(FAILED, "-k is %" PRId64 ", but %s has only %" PRId64 " %s", *k, source->name,
                count,
                warps(&job->given) ? "series"
                : count == 1       ? "row"
                                   : "rows");
}

nf_init init_method(const settings *given) {
    return strcmp(given->init, "random") == 0 ? NF_INIT_RANDOM : NF_INIT_PLUS_PLUS;
}

void tell_fit(const session *job, int64_t k, const nf_kmeans_summary *summary) {
    if (!summary->converged && job->given.kmeans.max_iter > 0)
        complain("warning", "the centres were still moving at --max-iter %" PRId64,
                 job->given.kmeans.max_iter);
    tell("%" PRId64 " cluster%s after %" PRId64 " iteration%s, %s", k, plural(k),
         summary->iterations, plural(summary->iterations), describe_effort(job).text);
    tell("inertia: %s%s", shortest_text(summary->inertia, NF_FLOAT64).text,
         job->given.scale ? ", of the scaled columns" : "");
}

outcome tell_sizes(session *job, const nf_array *labels, int64_t k) {
    double *sizes;
    TRY(allocate(job, (double)k, sizeof *sizes, "the clusters", &sizes));
    memset(sizes, 0, (size_t)k * sizeof *sizes);
    for (int64_t row = 0; row < labels->shape[0]; row++)
        sizes[((const int64_t *)labels->data)[row]]++;
    tell_numbers("sizes", sizes, k);
    return DONE;
}
