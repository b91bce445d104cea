/* Views, offsets, outputs and results. */
#include "unit.h"

static const double VALUES[] = {0, 1, 2, 4, 4, 7};

static void null_arguments_are_named(void **state) {
    nf_context *context = *state;
    const nf_array x = nf_array_1d(VALUES, NF_FLOAT64, 6);
    const nf_collection X = {.values = nf_array_2d(VALUES, NF_FLOAT64, 3, 2)};
    double distance;
    ASSERT_FAILS(context, nf_dtw(context, NULL, &x, NULL, &distance), NF_ERROR_VALUE, "x is NULL");
    ASSERT_FAILS(context, nf_dtw(context, &x, NULL, NULL, &distance), NF_ERROR_VALUE, "y is NULL");
    ASSERT_FAILS(context, nf_dtw(context, &x, &x, NULL, NULL), NF_ERROR_VALUE, "distance is NULL");
    ASSERT_FAILS(context, nf_align(context, &x, &x, NULL, NULL), NF_ERROR_VALUE, "result is NULL");
    ASSERT_FAILS(context, nf_distances(context, NULL, NULL, NULL, &x), NF_ERROR_VALUE, "X is NULL");
    ASSERT_FAILS(context, nf_distances(context, &X, NULL, NULL, NULL), NF_ERROR_VALUE,
                 "distances is NULL");
    ASSERT_FAILS(context, nf_neighbors(context, &X, NULL, NULL, NULL, &x), NF_ERROR_VALUE,
                 "indices is NULL");
    ASSERT_FAILS(context, nf_sample(context, &X, NULL, NULL), NF_ERROR_VALUE, "result is NULL");
    nf_result *result;
    ASSERT_FAILS(context, nf_load(context, NULL, NULL, &result), NF_ERROR_VALUE, "path");
}

static void malformed_views_are_refused(void **state) {
    nf_context *context = *state;
    const nf_array good = nf_array_1d(VALUES, NF_FLOAT64, 3);
    void *data = good.data;
    const struct {
        nf_array view;
        nf_status status;
        const char *words;
    } cases[] = {
        {{data, 0, 1, NF_CPU, 0, {3}, {8}}, NF_ERROR_TYPE, "element type"},
        {{data, 99, 1, NF_CPU, 0, {3}, {8}}, NF_ERROR_TYPE, "element type"},
        {{data, NF_FLOAT64, -1, NF_CPU, 0, {3}, {8}}, NF_ERROR_VALUE, "-1 dimensions"},
        {{data, NF_FLOAT64, 0, NF_CPU, 0, {3}, {8}}, NF_ERROR_VALUE, "0 dimensions"},
        {{data, NF_FLOAT64, 5, NF_CPU, 0, {3}, {8}}, NF_ERROR_VALUE, "5 dimensions"},
        {{data, NF_FLOAT64, 1, 7, 0, {3}, {8}}, NF_ERROR_VALUE, "unknown device"},
        {{data, NF_FLOAT64, 1, NF_CPU, 0, {-3}, {8}}, NF_ERROR_VALUE, "negative size"},
        {{data, NF_FLOAT64, 1, NF_CPU, 0, {0}, {8}}, NF_ERROR_VALUE, "empty"},
        {{data, NF_FLOAT64, 1, NF_CPU, 0, {INT64_MAX}, {8}}, NF_ERROR_VALUE, "large"},
        {{data, NF_FLOAT64, 1, NF_CPU, 0, {3}, {4}}, NF_ERROR_VALUE, "aligned"},
        {{(char *)data + 1, NF_FLOAT64, 1, NF_CPU, 0, {3}, {8}}, NF_ERROR_VALUE, "aligned"},
        {{NULL, NF_FLOAT64, 1, NF_CPU, 0, {3}, {8}}, NF_ERROR_VALUE, "data of y is NULL"},
    };
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) {
        double distance;
        ASSERT_FAILS(context, nf_dtw(context, &good, &cases[at].view, NULL, &distance),
                     cases[at].status, cases[at].words);
    }
}

static void strides_may_be_negative_or_zero(void **state) {
    nf_array backwards = nf_array_1d(VALUES + 2, NF_FLOAT64, 3);
    nf_array repeated = nf_array_1d(VALUES + 3, NF_FLOAT64, 3);
    backwards.strides[0] = -8;
    repeated.strides[0] = 0;
    nf_measure measure = NF_MEASURE_INIT;
    measure.root = 0;
    double distance = 0;
    ASSERT_OK(nf_dtw(*state, &backwards, &repeated, &measure, &distance));
    assert_true(distance == 4 + 9 + 16);
}

static void bfloat16_is_computed_as_float64(void **state) {
    const uint16_t one_and_minus_two[] = {0x3F80, 0xC000};
    const nf_array x = nf_array_1d(one_and_minus_two, NF_BFLOAT16, 2);
    const nf_array y = nf_array_1d(VALUES + 1, NF_FLOAT64, 2);
    double distance = 0;
    ASSERT_OK(nf_dtw(*state, &x, &y, NULL, &distance));
    assert_true(distance == 4);
}

static void offsets_need_not_start_at_zero(void **state) {
    const int64_t offsets[] = {1, 3, 4}; /* [1, 2] and [4] */
    const nf_collection X = {nf_array_1d(VALUES, NF_FLOAT64, 6), offsets, 2};
    nf_measure measure = NF_MEASURE_INIT;
    measure.cost = NF_COST_ABSOLUTE;
    nf_distances_options options = NF_DISTANCES_OPTIONS_INIT;
    options.measure = &measure;
    double found[4] = {-1, -1, -1, -1};
    const double wanted[4] = {0, 5, 5, 0};
    const nf_array matrix = nf_array_2d(found, NF_FLOAT64, 2, 2);
    ASSERT_OK(nf_distances(*state, &X, NULL, &options, &matrix));
    assert_memory_equal(found, wanted, sizeof wanted);
}

static void bad_offsets_name_their_series(void **state) {
    nf_context *context = *state;
    const struct {
        int64_t offsets[3];
        int64_t count;
        const char *words;
    } cases[] = {
        {{-1, 2, 4}, 2, "series 0"}, {{0, 4, 2}, 2, "series 1"},
        {{0, 4, 7}, 2, "series 1"},  {{0, 4, 4}, 2, "series 1 is empty"},
        {{0, 4, 6}, 0, "no series"}, {{0, 4, 6}, -1, "no series"},
    };
    double found[4] = {0};
    const nf_array matrix = nf_array_2d(found, NF_FLOAT64, 2, 2);
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) {
        const nf_collection X = {nf_array_1d(VALUES, NF_FLOAT64, 6), cases[at].offsets,
                                 cases[at].count};
        ASSERT_FAILS(context, nf_distances(context, &X, NULL, NULL, &matrix), NF_ERROR_VALUE,
                     cases[at].words);
    }
}

static void outputs_must_fit(void **state) {
    nf_context *context = *state;
    const nf_collection X = {.values = nf_array_2d(VALUES, NF_FLOAT64, 2, 3)};
    double found[8] = {0};
    nf_array matrix = nf_array_2d(found, NF_FLOAT32, 2, 2);
    ASSERT_FAILS(context, nf_distances(context, &X, NULL, NULL, &matrix), NF_ERROR_TYPE, "float64");
    matrix = nf_array_2d(found, NF_FLOAT64, 2, 1);
    ASSERT_FAILS(context, nf_distances(context, &X, NULL, NULL, &matrix), NF_ERROR_VALUE, "(2, 2)");
    matrix = nf_array_2d(found, NF_FLOAT64, 2, 2);
    matrix.strides[0] *= 2;
    ASSERT_FAILS(context, nf_distances(context, &X, NULL, NULL, &matrix), NF_ERROR_VALUE,
                 "C-contiguous");
}

static void a_result_outlives_its_context(void **state) {
    const nf_array x = nf_array_1d(VALUES, NF_FLOAT64, 2);
    nf_result *result = NULL;
    ASSERT_OK(nf_align(*state, &x, &x, NULL, &result));
    nf_context_free(*state);
    *state = NULL;

    const nf_array *path = nf_result_array(result, "path");
    const int64_t diagonal[] = {0, 0, 1, 1};
    assert_int_equal(path->shape[0], 2);
    assert_memory_equal(path->data, diagonal, sizeof diagonal);
    int64_t count = -1;
    assert_null(nf_result_array(result, "indices"));
    assert_null(nf_result_array(result, NULL));
    assert_null(nf_result_texts(result, "path", &count));
    assert_int_equal(count, 0);
    nf_result_free(result);
}

static void a_failure_leaves_no_result(void **state) {
    nf_result *result = (nf_result *)state;
    assert_int_equal(nf_align(*state, NULL, NULL, NULL, &result), NF_ERROR_VALUE);
    assert_null(result);
    assert_null(nf_result_array(result, "path"));
    nf_result_free(result);
}

int test_arrays(void) {
    const struct CMUnitTest arrays[] = {
        TEST(null_arguments_are_named),
        TEST(malformed_views_are_refused),
        TEST(strides_may_be_negative_or_zero),
        TEST(bfloat16_is_computed_as_float64),
        TEST(offsets_need_not_start_at_zero),
        TEST(bad_offsets_name_their_series),
        TEST(outputs_must_fit),
        TEST(a_result_outlives_its_context),
        TEST(a_failure_leaves_no_result),
    };
    return cmocka_run_group_tests(arrays, NULL, NULL);
}
