/* The small eigenpairs of a Gram matrix, from a second pass over its table.
 *
 * A solver's error e is proportional to the largest value. The table's scores along the small
 * vectors have a Gram matrix of their own, which is nearly diagonal, so Jacobi solves it to
 * relative accuracy. What those vectors still hold of a large one, whose value is v, adds only e^2
 * / v to their values. */
#include "core/progress.h"
#include "engines/linalg/table.h"

bool nf_can_refine(double least, double largest) {
    static const double LEAST_RESOLVED = 1e-12;
    return least > 0 && least >= LEAST_RESOLVED * largest;
}

enum { PRODUCT_BYTES = 1 << 20 }; /* scores, and the scratch of their products */

typedef struct scoring {
    nf_matrix vectors, gram;
} scoring;

static nf_status add_scores(nf_context *context, nf_matrix block, int64_t first, void *argument) {
    (void)first;
    const scoring *job = argument;
    const int64_t count = job->vectors.rows, entries = 1 << (context->device == NF_CUDA ? 24 : 20);
    const int64_t step = nf_min(block.rows, nf_max(4 * count, entries / count));
    nf_matrix scores;
    NF_TRY(nf_matrix_new(context, step, count, "refining small values", &scores));
    for (int64_t done = 0; done < block.rows; done += step) {
        scores.rows = nf_min(step, block.rows - done);
        NF_TRY(nf_multiply(context, scores, nf_rows(block, done, scores.rows),
                           nf_transposed(job->vectors)));
        NF_TRY(nf_gram_add(context, job->gram, 1, scores));
    }
    return NF_OK;
}

nf_status nf_refine_small(nf_context *context, const nf_refining *job, bool *refined) {
    double *values = job->values;
    int64_t large = 1;
    while (large < job->vectors.rows && values[large] >= job->share * values[0]) large++;
    const int64_t count = job->vectors.rows - large;
    const double bytes =
        (double)count * (double)(job->vectors.columns + 8 * count) * sizeof(double);
    *refined = count == 0;
    if (count == 0 || !nf_memory_fits(context, context->device, bytes + PRODUCT_BYTES))
        return NF_OK;

    const nf_scope scope = nf_scope_open(context);
    const nf_matrix small = nf_rows(job->vectors, large, count);
    const char *what = "refining small values";
    scoring before;
    nf_matrix rotation;
    bool shifted;
    NF_TRY(nf_matrix_new(context, count, small.columns, what, &before.vectors));
    NF_TRY(nf_matrix_new(context, count, count, what, &before.gram));
    NF_TRY(nf_matrix_new(context, count, count, what, &rotation));
    NF_TRY(nf_matrix_copy(context, before.vectors, 1, small));
    NF_TRY(nf_matrix_clear(context, before.gram));
    NF_TRY(nf_table_pass(context, job->table, job->low, count, add_scores, &before));
    nf_progress_start(context, "sweeps", 0);
    nf_solver_options options = job->options;
    options.solver = NF_SOLVER_JACOBI; /* a direct solve first would gain nothing */
    NF_TRY(nf_eigen_jacobi(context, options, before.gram, values + large, rotation, &shifted));
    NF_TRY(nf_multiply(context, small, rotation, before.vectors));
    for (int64_t at = large; at < large + count; at++)
        values[at] = fmin(values[at], values[at - 1]);
    *refined = !shifted;
    nf_scope_close(context, scope);
    return NF_OK;
}
