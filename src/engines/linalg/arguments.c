/* Checking the arguments of the public calls, and choosing the device. */
#include <float.h>
#include <inttypes.h>

#include "core/device.h"
#include "core/threads.h"
#include "data/views.h"
#include "engines/linalg/solvers.h"

nf_solver_options nf_options_for(int64_t solver) {
    nf_solver_options options = NF_SOLVER_OPTIONS_INIT;
    options.solver = (int32_t)solver;
    return options;
}

nf_status nf_first_of_stack(nf_context *context, const nf_array *A, nf_array *first) {
    static const double nothing = 0;
    NF_TRY(nf_check_array(context, "A", A));
    *first = A->ndim == 3 ? nf_array_item(A, 0) : *A;
    if (A->ndim == 3 && A->shape[0] == 0) first->data = (void *)&nothing;
    return NF_OK;
}

nf_status nf_check_solution(nf_context *context, const char *name, const nf_array *output,
                            const nf_array *A, int64_t rows, int64_t columns) {
    const int64_t shape[] = {A->shape[0], rows, columns};
    const int is_stack = A->ndim == 3;
    return nf_check_output(context, name, output,
                           nf_array_of(NULL, nf_working_type(A->dtype),
                                       is_stack + 1 + (columns > 0), shape + !is_stack));
}

nf_status nf_source_of_square(nf_context *context, const nf_array *A, nf_source *source) {
    NF_TRY(nf_source_of_table(context, "A", A, source));
    if (A->shape[0] == A->shape[1]) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "A must be square, but has shape (%" PRId64 ", %" PRId64 ")", A->shape[0],
                   A->shape[1]);
}

/* Fitted to two Xeons and an H100. On both, a solver takes many short steps one after another. */
static nf_job_size size_of(nf_context *context, nf_linalg_work work) {
    static const double CORE_FLOPS = 17e9, SERIAL_SECONDS_PER_ENTRY = 100e-9;
    static const double GPU_LATENCY = 0.5e-3, GPU_SECONDS_PER_ROW = 10e-6;
    const double n = (double)work.order;
    const double flops = work.flops + (work.solver == NF_SOLVER_JACOBI ? 50 : 5) * n * n * n;
    return (nf_job_size){.core_seconds = flops / CORE_FLOPS + nf_thread_count(context) *
                                                                  SERIAL_SECONDS_PER_ENTRY * n * n,
                         .gpu = {.latency = GPU_LATENCY + GPU_SECONDS_PER_ROW * n,
                                 .h100_seconds = flops / NF_H100_RATES.float64_flops,
                                 .float64_operations = flops / 2},
                         .resident_bytes = work.resident_bytes};
}

nf_status nf_linalg_choose_device(nf_context *context, const nf_array *const *arrays, size_t inputs,
                                  size_t count, nf_linalg_work work) {
    nf_job_size size = size_of(context, work);
    for (size_t at = 0; at < count; at++)
        if (arrays[at]) {
            const nf_matrix matrix = nf_matrix_of(arrays[at]);
            size.moved_bytes += (double)matrix.rows * (double)matrix.columns *
                                (double)nf_dtype_size(arrays[at]->dtype);
        }
    NF_TRY(nf_choose_device(context, arrays, count, size));
    for (size_t at = inputs; at < count; at++)
        if (arrays[at]) NF_TRY(nf_check_output_device(context, "an output", arrays[at]));
    return NF_OK;
}

nf_status nf_write_values(nf_context *context, const char *what, double *values, double unit,
                          const nf_array *output) {
    const int64_t count = output->shape[0];
    for (int64_t at = 0; at < count; at++) {
        values[at] /= unit;
        if (fabs(values[at]) > (output->dtype == NF_FLOAT32 ? FLT_MAX : DBL_MAX))
            return nf_fail(context, NF_ERROR_VALUE, "%s of A is too large for %s", what,
                           nf_dtype_name(output->dtype));
    }
    return nf_matrix_export(context, nf_matrix_of(output),
                            nf_dense(values, NF_FLOAT64, NF_CPU, 1, count));
}
