#include "unit.h"

int open_context(void **state) {
    *state = nf_context_create();
    return nf_context_set_device(*state, "cpu") == NF_OK ? 0 : -1;
}

int close_context(void **state) {
    nf_context_free(*state);
    return 0;
}

int main(void) {
    return test_arrays() + test_context() + test_options() > 0;
}
