/* Tests of the C API's own contracts. The kernel checker and the Python tests cover the answers. */
#ifndef NF_TESTS_UNIT_H
#define NF_TESTS_UNIT_H

/* cmocka needs these first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <nearfar/nearfar.h>
#include <string.h>

/* A test's state is a fresh context that computes on the CPU. */
int open_context(void **state);
int close_context(void **state);
#define TEST(function) cmocka_unit_test_setup_teardown(function, open_context, close_context)

#define ASSERT_OK(call) assert_int_equal(call, NF_OK)

#define ASSERT_FAILS(context, call, status, words)                                                 \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        if (!strstr(nf_context_error(context), words))                                             \
            fail_msg("'%s' lacks '%s'", nf_context_error(context), words);                         \
    } while (0)

/* Each returns the number of failures. */
int test_arrays(void);
int test_context(void);
int test_options(void);
int test_search(void);
int test_long_search(void);

#endif
