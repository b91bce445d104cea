/* From rows to scores, and back. */
#include <inttypes.h>

#include "jobs/pca/pca.h"

/* output = table weights, plus the output's shift. */
typedef struct mapping {
    nf_matrix weights, output;
    bool *finite;
} mapping;

static nf_status map_block(nf_context *context, nf_matrix block, int64_t first, void *job) {
    const mapping *map = job;
    nf_matrix output = nf_rows(map->output, first, block.rows), here = output;
    if (output.device != context->device) {
        here.device = context->device;
        NF_TRY(nf_alloc(context, here.device, here.rows, (size_t)here.row_step, "the output",
                        &here.data));
    }
    NF_TRY(nf_multiply(context, here, block, map->weights));
    if (map->finite) {
        nf_array written = nf_array_2d(here.data, here.dtype, here.rows, here.columns);
        written.device = (int32_t)here.device;
        int64_t place;
        NF_TRY(nf_find_not_finite(context, &written, &place));
        *map->finite &= place < 0;
    }
    here.shift = output.shift = NULL;
    return here.device == output.device ? NF_OK : nf_matrix_export(context, output, here);
}

static nf_status map_table(nf_context *context, nf_matrix table, mapping map) {
    if (map.finite) *map.finite = true;
    const int64_t spare = map.output.device == context->device ? 0 : map.output.columns;
    return nf_table_pass(context, table, NULL, spare, map_block, &map);
}

static double same(double value) {
    return value;
}

static double inverse(double value) {
    return 1 / value;
}

static double inverse_deviation(double variance) {
    return variance > 0 ? 1 / sqrt(variance) : 0;
}

/* Puts `function` of each value on the device that computes. NULL stays NULL. */
static nf_status share_mapped(nf_context *context, const double *values, int64_t count,
                              double (*function)(double), const double **shared) {
    *shared = NULL;
    if (!values) return NF_OK;
    double *mapped;
    NF_TRY(nf_doubles(context, count, &mapped));
    for (int64_t at = 0; at < count; at++) mapped[at] = function(values[at]);
    return nf_share(context, mapped, count, shared);
}

nf_status nf_project(nf_context *context, nf_matrix table, const nf_pca_basis *projection,
                     nf_matrix scores, bool *finite) {
    nf_matrix weights;
    NF_TRY(nf_matrix_import(context, nf_transposed(projection->components), &weights));
    weights.by_row = false;
    NF_TRY(share_mapped(context, projection->mean, table.columns, same, &table.shift));
    NF_TRY(share_mapped(context, projection->scale, table.columns, inverse, &table.factor));
    NF_TRY(share_mapped(context, projection->variances, scores.columns, inverse_deviation,
                        &weights.factor));
    return map_table(context, table, (mapping){weights, scores, finite});
}

static nf_status restore(nf_context *context, nf_matrix scores, const nf_pca_basis *projection,
                         nf_matrix table, bool *finite) {
    nf_matrix weights;
    NF_TRY(nf_matrix_import(context, projection->components, &weights));
    NF_TRY(share_mapped(context, projection->variances, scores.columns, sqrt, &scores.factor));
    NF_TRY(share_mapped(context, projection->scale, table.columns, same, &weights.factor));
    NF_TRY(share_mapped(context, projection->mean, table.columns, same, &table.shift));
    return map_table(context, scores, (mapping){weights, table, finite});
}

static nf_status check_length(nf_context *context, const char *name, const nf_array *vector,
                              int64_t length) {
    if (!vector) return NF_OK;
    NF_TRY(nf_check_array(context, name, vector));
    if (vector->ndim == 1 && vector->shape[0] == length) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE, "%s must have shape (%" PRId64 ")", name, length);
}

static nf_status check_model(nf_context *context, const nf_pca_model *given, nf_pca_model *model,
                             nf_source *components) {
    *model = (nf_pca_model)NF_PCA_MODEL_INIT;
    if (!given) return nf_fail(context, NF_ERROR_VALUE, "model is NULL");
    NF_TRY(
        nf_read_struct(context, "model", given, NF_SIZE_THROUGH(nf_pca_model, variances), model));
    NF_TRY(nf_source_of_table(context, "components", model->components, components));
    const int64_t k = model->components->shape[0], d = model->components->shape[1];
    NF_TRY(check_length(context, "mean", model->mean, d));
    NF_TRY(check_length(context, "scale", model->scale, d));
    return check_length(context, "variances", model->variances, k);
}

/* Each value must be finite, and at least `least`. */
static nf_status read_vector(nf_context *context, const char *name, const nf_array *vector,
                             double least, const char *rule, const double **values) {
    *values = NULL;
    if (!vector) return NF_OK;
    double *read;
    NF_TRY(nf_matrix_read(context, nf_matrix_of(vector), &read));
    for (int64_t at = 0; at < vector->shape[0]; at++)
        if (!isfinite(read[at]) || read[at] < least)
            return nf_fail(context, NF_ERROR_VALUE, "%s[%" PRId64 "] must be finite%s", name, at,
                           rule);
    *values = read;
    return NF_OK;
}

static nf_status read_model(nf_context *context, const nf_pca_model *model,
                            nf_pca_basis *projection) {
    projection->components = nf_matrix_of(model->components);
    NF_TRY(read_vector(context, "mean", model->mean, -INFINITY, "", &projection->mean));
    NF_TRY(read_vector(context, "scale", model->scale, 0x1p-1023, " and positive",
                       &projection->scale));
    return read_vector(context, "variances", model->variances, 0, " and not negative",
                       &projection->variances);
}

static nf_status transform(nf_context *context, const nf_array *input, const nf_pca_model *given,
                           const nf_array *output, bool back) {
    const char *input_name = back ? "scores" : NF_NAME("X"),
               *output_name = back ? NF_NAME("X") : "scores";
    nf_pca_model model;
    nf_source source, components;
    NF_TRY(nf_source_of_table(context, input_name, input, &source));
    NF_TRY(check_model(context, given, &model, &components));
    const int64_t n = input->shape[0];
    const int64_t from = model.components->shape[!back], to = model.components->shape[back];
    if (input->shape[1] != from)
        return nf_fail(context, NF_ERROR_VALUE,
                       "%s has %" PRId64 " columns, but the model takes %" PRId64, input_name,
                       input->shape[1], from);
    NF_TRY(nf_check_output(context, output_name, output,
                           nf_array_2d(NULL, nf_working_type(input->dtype), n, to)));
    const nf_array *arrays[] = {input,       model.components, model.mean,
                                model.scale, model.variances,  output};
    const double weights = (double)from * (double)to;
    const nf_linalg_work work = {.flops = 2 * (double)n * weights,
                                 .resident_bytes = 4 * weights * sizeof(double)};
    NF_TRY(nf_linalg_choose_device(context, arrays, NF_COUNT_OF(arrays) - 1, NF_COUNT_OF(arrays),
                                   work));

    nf_pca_basis projection;
    bool finite;
    NF_TRY(read_model(context, &model, &projection));
    NF_TRY((back ? restore : nf_project)(context, nf_matrix_of(input), &projection,
                                         nf_matrix_of(output), &finite));
    if (finite) return NF_OK;
    /* NaN and infinity always reach the output, so only now is it worth a pass to find them. */
    NF_TRY(nf_source_check_values(context, &source));
    NF_TRY(nf_source_check_values(context, &components));
    return nf_fail(context, NF_ERROR_VALUE, "a value of %s is too large for %s", output_name,
                   nf_dtype_name(output->dtype));
}

nf_status nf_pca_transform(nf_context *context, const nf_array *X, const nf_pca_model *model,
                           const nf_array *scores) {
    NF_RETURN_JOB(context, transform(context, X, model, scores, false));
}

nf_status nf_pca_inverse_transform(nf_context *context, const nf_array *scores,
                                   const nf_pca_model *model, const nf_array *X) {
    NF_RETURN_JOB(context, transform(context, scores, model, X, true));
}
