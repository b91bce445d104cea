#include "unit.h"

int open_context(void **state) {
    *state = nf_context_create();
    return nf_context_set_device(*state, "cpu") == NF_OK ? 0 : -1;
}

int close_context(void **state) {
    nf_context_free(*state);
    return 0;
}

/* The long test takes seconds, and is run only when asked for. */
int main(int count, char **arguments) {
    if (count > 1 && strcmp(arguments[1], "long") == 0) return test_long_search() > 0;
    return test_arrays() + test_context() + test_options() + test_search() > 0;
}
