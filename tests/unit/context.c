/* Settings, messages, cancelling, and reuse. */
#include "unit.h"

#include <pthread.h>
#include <stdbool.h>

static const float VALUES[] = {0, 1, 5};

static void assert_usable(nf_context *context) {
    const nf_array x = nf_array_1d(VALUES, NF_FLOAT32, 2), y = nf_array_1d(VALUES, NF_FLOAT32, 3);
    double distance = 0;
    ASSERT_OK(nf_dtw(context, &x, &y, NULL, &distance));
    assert_true(distance == 4);
    assert_string_equal(nf_context_error(context), "");
    assert_string_equal(nf_context_warning(context), "");
    assert_string_equal(nf_context_device_used(context), "cpu");
}

static void header_and_library_are_of_one_version(void **state) {
    (void)state;
    assert_string_equal(nf_version(), NF_VERSION);
}

static void a_null_context_is_an_error(void **state) {
    (void)state;
    const nf_array x = nf_array_1d(VALUES, NF_FLOAT32, 3);
    double distance;
    nf_result *result;
    assert_int_equal(nf_dtw(NULL, &x, &x, NULL, &distance), NF_ERROR_VALUE);
    assert_int_equal(nf_align(NULL, &x, &x, NULL, &result), NF_ERROR_VALUE);
    assert_int_equal(nf_context_set_device(NULL, "cpu"), NF_ERROR_VALUE);
    assert_int_equal(nf_context_set_threads(NULL, 1), NF_ERROR_VALUE);
    assert_non_null(strstr(nf_context_error(NULL), "NULL"));
    assert_string_equal(nf_context_warning(NULL), "");
    nf_context_free(NULL);
}

static void a_bad_setting_changes_nothing(void **state) {
    nf_context *context = *state;
    const char *const devices[] = {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"};
    for (size_t at = 0; at < sizeof devices / sizeof *devices; at++)
        ASSERT_FAILS(context, nf_context_set_device(context, devices[at]), NF_ERROR_VALUE,
                     "device");
    ASSERT_FAILS(context, nf_context_set_threads(context, -1), NF_ERROR_VALUE, "threads");
    ASSERT_FAILS(context, nf_context_set_memory_limit(context, -1), NF_ERROR_VALUE, "limit");
    assert_usable(context);
}

static void a_missing_gpu_is_an_error_with_a_reason(void **state) {
    nf_context *context = *state;
    const nf_array x = nf_array_1d(VALUES, NF_FLOAT32, 3);
    double distance;
    ASSERT_OK(nf_context_set_device(context, "cuda:999"));
    ASSERT_FAILS(context, nf_dtw(context, &x, &x, NULL, &distance), NF_ERROR_DEVICE, "cuda:999: ");
    ASSERT_OK(nf_context_set_device(context, "auto"));
    assert_usable(context);
}

static void messages_last_for_one_call(void **state) {
    nf_context *context = *state;
    const nf_collection X = {.values = nf_array_2d(VALUES, NF_FLOAT32, 3, 1)};
    nf_sample_options options = NF_SAMPLE_OPTIONS_INIT;
    options.count = 4;
    nf_result *result;
    ASSERT_OK(nf_sample(context, &X, &options, &result));
    nf_result_free(result);
    assert_non_null(strstr(nf_context_warning(context), "only 3"));
    assert_usable(context);
    ASSERT_FAILS(context, nf_require_memory(context, 2e18, "the sea"), NF_ERROR_MEMORY,
                 "2.0 EB of memory is needed for the sea");
    assert_usable(context);
}

typedef struct watch {
    pthread_t caller;
    int calls;
    bool in_order;
} watch;

static int cancel_second_call(void *user, const char *unit, double done, double total) {
    watch *seen = user;
    seen->in_order &= pthread_equal(pthread_self(), seen->caller) && unit && done <= total;
    return ++seen->calls == 2;
}

/* Each job would take minutes or more. */
static void every_job_can_be_cancelled(void **state) {
    enum { COUNT = 500, LENGTH = 8000, SAMPLES = COUNT * LENGTH };
    nf_context *context = *state;
    static float values[SAMPLES], matrix[COUNT * COUNT];
    static int64_t nearest[COUNT];
    uint32_t noise = 1;
    for (int at = 0; at < SAMPLES; at++) values[at] = (float)((noise *= 747796405U) >> 24);
    const nf_array x = nf_array_1d(values, NF_FLOAT32, SAMPLES / 4);
    const nf_array y = nf_array_1d(values + SAMPLES / 2, NF_FLOAT32, SAMPLES / 4);
    const nf_collection X = {.values = nf_array_2d(values, NF_FLOAT32, COUNT, LENGTH)};
    const nf_array square = nf_array_2d(matrix, NF_FLOAT32, COUNT, COUNT);
    const nf_array column = nf_array_2d(matrix, NF_FLOAT32, COUNT, 1);
    const nf_array indices = nf_array_2d(nearest, NF_INT64, COUNT, 1);
    nf_sample_options all = NF_SAMPLE_OPTIONS_INIT;
    all.count = COUNT;
    ASSERT_OK(nf_context_set_threads(context, 3));
    assert_int_equal(nf_context_threads(context), 3);

    for (int job = 0; job < 5; job++) {
        watch seen = {pthread_self(), 0, true};
        nf_context_set_progress(context, cancel_second_call, &seen);
        double distance;
        nf_result *result = NULL;
        const nf_status status = job == 0   ? nf_dtw(context, &x, &y, NULL, &distance)
                                 : job == 1 ? nf_align(context, &x, &y, NULL, &result)
                                 : job == 2 ? nf_distances(context, &X, NULL, NULL, &square)
                                 : job == 3
                                     ? nf_neighbors(context, &X, NULL, NULL, &indices, &column)
                                     : nf_sample(context, &X, &all, &result);
        assert_int_equal(status, NF_CANCELLED);
        assert_null(result);
        assert_int_equal(seen.calls, 2);
        assert_true(seen.in_order);
        nf_context_set_progress(context, NULL, NULL);
        assert_usable(context);
    }
}

int test_context(void) {
    const struct CMUnitTest context[] = {
        TEST(header_and_library_are_of_one_version),
        TEST(a_null_context_is_an_error),
        TEST(a_bad_setting_changes_nothing),
        TEST(a_missing_gpu_is_an_error_with_a_reason),
        TEST(messages_last_for_one_call),
        TEST(every_job_can_be_cancelled),
    };
    return cmocka_run_group_tests(context, NULL, NULL);
}
