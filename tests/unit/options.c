/* Option structs: their defaults, their growth between releases, and bad values. */
#include "unit.h"

#include "../../src/core/message.h"

static const double FIRST[] = {0, 0, 3}, SECOND[] = {4};

static nf_status measure_pair(nf_context *context, const nf_measure *measure, double *distance) {
    const nf_array x = nf_array_1d(FIRST, NF_FLOAT64, 2), y = nf_array_1d(SECOND, NF_FLOAT64, 1);
    return nf_dtw(context, &x, &y, measure, distance);
}

static void null_means_the_defaults(void **state) {
    const nf_measure measure = NF_MEASURE_INIT;
    double by_null = 0, by_macro = 1;
    ASSERT_OK(measure_pair(*state, NULL, &by_null));
    ASSERT_OK(measure_pair(*state, &measure, &by_macro));
    assert_true(by_null == by_macro && by_null > 5.65 && by_null < 5.66);
}

static void a_struct_must_be_initialised(void **state) {
    nf_context *context = *state;
    const nf_collection X = {.values = nf_array_2d(FIRST, NF_FLOAT64, 3, 1)};
    const nf_measure measure = {0};
    const nf_distances_options distances = {0};
    const nf_neighbors_options neighbors = {.struct_size = sizeof neighbors - 8};
    const nf_sample_options sample = {.struct_size = UINT64_MAX};
    const nf_load_options load = {0};
    nf_system_info info = {0};
    nf_result *result;
    double distance;
    ASSERT_FAILS(context, measure_pair(context, &measure, &distance), NF_ERROR_VALUE, "INIT");
    ASSERT_FAILS(context, nf_distances(context, &X, NULL, &distances, NULL), NF_ERROR_VALUE,
                 "INIT");
    ASSERT_FAILS(context, nf_neighbors(context, &X, NULL, &neighbors, NULL, NULL), NF_ERROR_VALUE,
                 "INIT");
    ASSERT_FAILS(context, nf_sample(context, &X, &sample, &result), NF_ERROR_VALUE, "INIT");
    ASSERT_FAILS(context, nf_load(context, "unread", &load, &result), NF_ERROR_VALUE, "INIT");
    ASSERT_FAILS(context, nf_info(context, &info), NF_ERROR_VALUE, "INIT");
    info.struct_size = sizeof info - 8; /* no release had that size */
    ASSERT_FAILS(context, nf_info(context, &info), NF_ERROR_VALUE, "INIT");
}

static void a_newer_struct_works_until_it_sets_a_new_option(void **state) {
    nf_context *context = *state;
    struct {
        nf_measure known;
        int64_t newer;
    } measure = {NF_MEASURE_INIT, 0};
    measure.known.struct_size = sizeof measure;
    measure.known.root = 0;
    double distance = 0;
    ASSERT_OK(measure_pair(context, &measure.known, &distance));
    assert_true(distance == 32);
    measure.newer = 1;
    ASSERT_FAILS(context, measure_pair(context, &measure.known, &distance), NF_ERROR_VALUE,
                 "newer");
}

static void info_leaves_newer_fields_alone(void **state) {
    struct {
        nf_system_info known;
        int64_t newer;
    } info = {NF_SYSTEM_INFO_INIT, 77};
    info.known.struct_size = sizeof info;
    ASSERT_OK(nf_context_set_threads(*state, 3));
    ASSERT_OK(nf_info(*state, &info.known));
    assert_int_equal(info.known.threads, 3);
    assert_int_equal(info.known.struct_size, sizeof info);
    assert_int_equal(info.newer, 77);
    assert_true((info.known.gpu_count == 0) == (info.known.gpu_problem[0] != '\0'));
}

static void unknown_values_are_named(void **state) {
    nf_context *context = *state;
    const uint64_t size = sizeof(nf_measure);
    const struct {
        nf_measure measure;
        const char *name;
    } cases[] = {
        {{.struct_size = size, .metric = 99}, "metric"},
        {{.struct_size = size, .cost = -1}, "cost"},
        {{.struct_size = size, .normalize = 9}, "normalize"},
        {{.struct_size = size, .gamma = 1, .reserved = 1}, "reserved"},
        {{.struct_size = size, .radius = -2}, "radius"},
        {{.struct_size = size, .penalty = -1}, "penalty"},
    };
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) {
        double distance;
        ASSERT_FAILS(context, measure_pair(context, &cases[at].measure, &distance), NF_ERROR_VALUE,
                     cases[at].name);
    }
}

static void sample_starts_from_series_zero(void **state) {
    nf_context *context = *state;
    const nf_collection X = {.values = nf_array_2d(FIRST, NF_FLOAT64, 3, 1)};
    nf_sample_options options = NF_SAMPLE_OPTIONS_INIT;
    nf_result *result;
    ASSERT_FAILS(context, nf_sample(context, &X, &options, &result), NF_ERROR_VALUE, "count");
    options.count = 2;
    options.start_count = 1;
    ASSERT_FAILS(context, nf_sample(context, &X, &options, &result), NF_ERROR_VALUE, "start");
    options.start_count = 0;
    ASSERT_OK(nf_sample(context, &X, &options, &result));
    const int64_t wanted[] = {0, 2};
    assert_memory_equal(nf_result_array(result, "indices")->data, wanted, sizeof wanted);
    nf_result_free(result);
}

static void assert_mention(const nf_message *said, int index, const char *name, const char *value,
                           const char *shown) {
    const nf_mention *mention = &said->mentions[index];
    assert_string_equal(mention->name, name);
    assert_string_equal(mention->value, value);
    assert_int_equal(mention->end - mention->start, strlen(shown));
    assert_memory_equal(said->text + mention->start, shown, strlen(shown));
}

static void errors_carry_their_arguments_and_options(void **state) {
    nf_context *context = *state;
    const nf_collection X = {.values = nf_array_2d(FIRST, NF_FLOAT64, 3, 1)};
    const int64_t start = 7;
    nf_sample_options options = NF_SAMPLE_OPTIONS_INIT;
    options.count = options.start_count = 1;
    options.start = &start;
    nf_result *result;
    const nf_message *said = nf_context_message(context, nf_sample(context, &X, &options, &result));
    assert_string_equal(said->text, "start holds 7, but X has series 0 to 2");
    assert_int_equal(said->mention_count, 2);
    assert_mention(said, 0, "start", "", "start");
    assert_mention(said, 1, "X", "", "X");

    nf_measure measure = NF_MEASURE_INIT;
    measure.open_ends = measure.normalize = 1;
    double distance;
    said = nf_context_message(context, measure_pair(context, &measure, &distance));
    assert_int_equal(said->mention_count, 3);
    assert_mention(said, 2, "metric", "dtw", "`metric=\"dtw\"`");

    ASSERT_FAILS(context, nf_load(context, "absent/{k}", NULL, &result), NF_ERROR_IO, "absent/{k}");
}

int test_options(void) {
    const struct CMUnitTest options[] = {
        TEST(null_means_the_defaults),
        TEST(a_struct_must_be_initialised),
        TEST(a_newer_struct_works_until_it_sets_a_new_option),
        TEST(info_leaves_newer_fields_alone),
        TEST(unknown_values_are_named),
        TEST(errors_carry_their_arguments_and_options),
        TEST(sample_starts_from_series_zero),
    };
    return cmocka_run_group_tests(options, NULL, NULL);
}
