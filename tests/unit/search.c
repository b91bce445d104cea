/* The parts of a search's result, and series that arrive in pieces. */
#include "unit.h"

enum { LENGTH = 6, CHANNELS = 2, SAMPLES = 200000 };

static const double PATTERN[LENGTH] = {1, 4, 2, 8, 5, 7};

typedef struct source {
    const double *values; /* NULL for zeros, with the pattern at `planted` */
    int64_t length, channels, piece, planted[2], position;
    nf_status at_end;
} source;

static nf_status read_source(void *user, double *samples, int64_t room, int64_t *count) {
    source *from = user;
    const int64_t first = from->position, left = from->length - first;
    *count = room < left ? room : left;
    if (*count > from->piece) *count = from->piece;
    from->position += *count;
    const size_t bytes = (size_t)(*count * from->channels) * sizeof *samples;
    if (from->values) {
        memcpy(samples, from->values + first * from->channels, bytes);
    } else {
        memset(samples, 0, bytes);
        for (int at = 0; at < 2 * LENGTH; at++) {
            const int64_t place = from->planted[at / LENGTH] + at % LENGTH - first;
            if (place >= 0 && place < *count) samples[place] = PATTERN[at % LENGTH];
        }
    }
    return left > 0 ? NF_OK : from->at_end;
}

static nf_status search_source(nf_context *context, const nf_collection *queries, source from,
                               int64_t k, nf_result **result) {
    nf_feed feed = NF_FEED_INIT;
    feed.read = read_source;
    feed.user = &from;
    nf_search_options options = NF_SEARCH_OPTIONS_INIT;
    options.k = k;
    return nf_search_feed(context, queries, &feed, &options, result);
}

static void assert_part(const nf_result *result, const char *name, const void *wanted,
                        int64_t count) {
    const nf_array *part = nf_result_array(result, name);
    assert_int_equal(part->shape[0], count);
    assert_memory_equal(part->data, wanted, (size_t)count * nf_dtype_size(part->dtype));
}

static void the_default_is_the_best_match_under_z(void **state) {
    const double pattern[] = {0, 1, 0}, values[] = {0, 1, 0.1, 5, 9, 5};
    const nf_array query = nf_array_1d(pattern, NF_FLOAT64, 3);
    const nf_array series = nf_array_1d(values, NF_FLOAT64, 6);
    nf_result *result;
    ASSERT_OK(nf_search(*state, &query, &series, NULL, &result));
    assert_part(result, "positions", (int64_t[]){3}, 1);
    assert_part(result, "distances", (double[]){0}, 1);
    nf_result_free(result);

    double profile[4] = {0, 0, 0, 1};
    nf_array output = nf_array_1d(profile, NF_FLOAT64, 4);
    ASSERT_OK(nf_distance_profile(*state, &query, &series, NULL, &output));
    assert_true(profile[3] <= 1e-6 && profile[0] > 0.1);
    output.shape[0] = 3;
    ASSERT_FAILS(*state, nf_distance_profile(*state, &query, &series, NULL, &output),
                 NF_ERROR_VALUE, "distances");
}

static void a_feed_gives_what_the_whole_series_gives(void **state) {
    static double values[SAMPLES * CHANNELS];
    uint32_t random = 1;
    for (int at = 0; at < SAMPLES * CHANNELS; at++) {
        random = random * 1664525 + 1013904223;
        values[at] = random >> 16;
    }
    const nf_array series = nf_array_2d(values, NF_FLOAT64, SAMPLES, CHANNELS);
    const nf_collection queries = {series, (int64_t[]){0, 9, 209, 218}, 3};
    nf_search_options options = NF_SEARCH_OPTIONS_INIT;
    options.k = 20;
    nf_result *whole, *fed;
    ASSERT_OK(nf_search_many(*state, &queries, &series, &options, &whole));

    ASSERT_OK(nf_context_set_threads(*state, 2));
    ASSERT_OK(nf_context_set_memory_limit(*state, 3000000)); /* less than the series */
    const int64_t pieces[] = {1, 777, INT64_MAX};
    for (int at = 0; at < 3; at++) {
        const source from = {values, SAMPLES, CHANNELS, .piece = pieces[at]};
        ASSERT_OK(search_source(*state, &queries, from, options.k, &fed));
        assert_part(fed, "offsets", (int64_t[]){0, 20, 40, 60}, 4);
        assert_part(fed, "positions", nf_result_array(whole, "positions")->data, 60);
        assert_part(fed, "distances", nf_result_array(whole, "distances")->data, 60);
        nf_result_free(fed);
    }
    nf_result_free(whole);
}

static nf_status overstate(void *user, double *samples, int64_t room, int64_t *count) {
    (void)user;
    samples[0] = 0;
    *count = room + 1;
    return NF_OK;
}

static void a_bad_feed_is_an_error(void **state) {
    nf_context *context = *state;
    const nf_collection queries = {.values = nf_array_2d(PATTERN, NF_FLOAT64, 1, LENGTH)};
    nf_result *result;
    source from = {NULL, 100, 1, 30, .at_end = NF_ERROR_IO};
    ASSERT_FAILS(context, search_source(context, &queries, from, 1, &result), NF_ERROR_IO,
                 "position 100");
    assert_null(result);
    from = (source){NULL, LENGTH - 1, 1, .piece = 30};
    ASSERT_FAILS(context, search_source(context, &queries, from, 1, &result), NF_ERROR_VALUE,
                 "series");
    nf_feed feed = NF_FEED_INIT;
    ASSERT_FAILS(context, nf_search_feed(context, &queries, &feed, NULL, &result), NF_ERROR_VALUE,
                 "no read function");
    feed.read = overstate;
    ASSERT_FAILS(context, nf_search_feed(context, &queries, &feed, NULL, &result), NF_ERROR_VALUE,
                 "with room for");
}

static void positions_pass_2_to_the_31(void **state) {
    const int64_t edge = (int64_t)1 << 31;
    const nf_collection queries = {.values = nf_array_2d(PATTERN, NF_FLOAT64, 1, LENGTH)};
    const source from = {NULL, edge + 5000000, 1, INT64_MAX, .planted = {edge - 3, edge + 4999994}};
    nf_result *result;
    ASSERT_OK(search_source(*state, &queries, from, 2, &result));
    assert_part(result, "positions", from.planted, 2);
    assert_part(result, "distances", (double[]){0, 0}, 2);
    nf_result_free(result);
}

int test_search(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_default_is_the_best_match_under_z),
        TEST(a_feed_gives_what_the_whole_series_gives),
        TEST(a_bad_feed_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int test_long_search(void) {
    const struct CMUnitTest tests[] = {TEST(positions_pass_2_to_the_31)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
