/* Pore models: a table of k-mers and their levels, read by nf_load. */
#include <inttypes.h>

#include "core/result.h"
#include "io/text/cells.h"
#include "nearfar/barcodes.h"

enum { LONGEST_KMER = 10 };

static nf_status find_column(nf_context *context, const char *path, const nf_result *table,
                             int64_t *column) {
    int64_t count;
    const char *const *headings = nf_result_texts(table, "columns", &count);
    for (*column = 0; *column < count; ++*column)
        if (nf_cell_is(nf_cell_of(headings[*column]), "level_mean")) return NF_OK;
    *column = 0;
    if (nf_result_array(table, "data")->shape[1] == 1) return NF_OK;
    return nf_fail(
        context, NF_ERROR_VALUE,
        "%s is no pore model: it must have a column level_mean, or only k-mers and their "
        "levels",
        path);
}

static nf_status find_kmers(nf_context *context, const char *path, const nf_result *table,
                            const char *const **kmers) {
    static const char *const parts[] = {"names", "labels", "carried"};
    const int64_t rows = nf_result_array(table, "data")->shape[0];
    for (size_t part = 0; part < NF_COUNT_OF(parts); part++) {
        int64_t count = 0;
        const char *const *texts = nf_result_texts(table, parts[part], &count);
        for (*kmers = texts; texts && *kmers < texts + count; *kmers += rows)
            if (strspn((*kmers)[rows - 1], "ACGTacgt") > 0) return NF_OK;
    }
    return nf_fail(context, NF_ERROR_VALUE, "%s is no pore model: it has no column of k-mers",
                   path);
}

/* -1 unless it is k of ACGT. */
static int64_t code_of(const char *kmer, size_t k) {
    static const char letters[] = "ACGTacgt";
    if (strlen(kmer) != k || strspn(kmer, letters) != k) return -1;
    int64_t code = 0;
    for (; *kmer; kmer++) code = 4 * code + (strchr(letters, *kmer) - letters) % 4;
    return code;
}

static nf_status order_levels(nf_context *context, const char *path, const nf_result *table,
                              nf_result *result) {
    const nf_array *data = nf_result_array(table, "data");
    const int64_t count = data->shape[0];
    int64_t column;
    const char *const *kmers;
    NF_TRY(find_kmers(context, path, table, &kmers));
    NF_TRY(find_column(context, path, table, &column));
    const size_t k = (size_t)nf_max(1, nf_min((int64_t)strlen(kmers[count / 2]), LONGEST_KMER));
    nf_array levels = nf_array_1d(NULL, NF_FLOAT64, (int64_t)1 << 2 * k);
    NF_TRY(nf_place_output(context, &(nf_placing){.result = result}, "levels", &levels));
    double *values = levels.data;
    for (int64_t at = 0; at < levels.shape[0]; at++) values[at] = NAN;
    for (int64_t row = 0; row < count; row++) {
        const int64_t code = code_of(kmers[row], k);
        if (code < 0 || !isnan(values[code]))
            return nf_fail(context, NF_ERROR_VALUE,
                           code < 0 ? "%s, row %" PRId64 ": '%s' is no %zu-mer of A, C, G and T"
                                    : "%s, row %" PRId64 ": '%s' repeats an earlier %zu-mer",
                           path, row, nf_excerpt_of_string(kmers[row]).text, k);
        values[code] = *(const double *)((const char *)data->data + row * data->strides[0] +
                                         column * data->strides[1]);
    }
    if (count == levels.shape[0]) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s has %" PRId64 " of the %" PRId64 " %zu-mers; it may be cut short", path,
                   count, levels.shape[0], k);
}

nf_status nf_load_pore_model(nf_context *context, const char *path, nf_result **result) {
    NF_TRY(nf_result_call_begin(context, result));
    nf_load_options options = NF_LOAD_OPTIONS_INIT;
    options.content = NF_CONTENT_TABLE;
    options.dtype = NF_FLOAT64;
    nf_result *table;
    nf_status status = nf_load(context, path, &options, &table);
    if (status == NF_OK) status = order_levels(context, path, table, *result);
    nf_result_free(table);
    return nf_result_call_end(context, result, status);
}
