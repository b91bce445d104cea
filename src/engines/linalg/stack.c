/* A stack goes to the device in parts. Matrices that are large, and those that the kernel refuses,
 * go one at a time to the usual solver, which also words the errors. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/device.h"
#include "core/progress.h"
#include "core/threads.h"
#include "core/trace.h"
#include "data/views.h"
#include "engines/linalg/solvers.h"

enum { OUTPUTS = 3 };

static int64_t items_in_one(const nf_array *stack) {
    return stack->shape[1] * (stack->ndim == 3 ? stack->shape[2] : 1);
}

static nf_status solve_alone(nf_context *context, const nf_stack_call *call, int64_t index) {
    nf_array items[OUTPUTS];
    const nf_array *outputs[OUTPUTS] = {NULL}, A = nf_array_item(call->A, index);
    for (int at = 0; at < OUTPUTS; at++) {
        if (!call->outputs[at]) continue;
        items[at] = nf_array_item(call->outputs[at], index);
        outputs[at] = items + at;
    }
    const nf_scope scope = nf_scope_open(context);
    const nf_progress_span outer = nf_progress_enter(context, 0, 0);
    const nf_status status = call->solve_one(context, &A, call->options, outputs);
    if (status == NF_ERROR_VALUE)
        nf_extend_error(context, ", in matrix %" PRId64 " of the stack", index);
    NF_TRY(status);
    nf_scope_close(context, scope);
    return nf_progress_leave(context, outer);
}

/* Sets `refused`, on the host. */
static nf_status solve_together(nf_context *context, const nf_stack_call *call, int64_t first,
                                int64_t count, uint8_t *refused) {
    const nf_device device = context->device;
    nf_stack stack = {.A = nf_array_part(call->A, first, count),
                      .symmetric = call->symmetric,
                      .max_sweeps = call->options.max_sweeps};
    void **buffers[OUTPUTS] = {&stack.values, &stack.U, &stack.Vt};
    const size_t size = nf_real_size(nf_working_type(call->A->dtype));
    NF_TRY(nf_array_move(context, device, &stack.A));
    for (int at = 0; at < OUTPUTS; at++) {
        const nf_array *output = call->outputs[at];
        if (output) *buffers[at] = nf_array_part(output, first, count).data;
        if (output && output->device != (int32_t)device)
            NF_TRY(nf_alloc(context, device, count * items_in_one(output), size, "the results",
                            buffers[at]));
    }
    const uint32_t zero = 0;
    const int64_t words = nf_ceil_div(count, sizeof zero);
    NF_TRY(nf_alloc(context, device, words, sizeof zero, "the results", &stack.refused));
    NF_TRY(nf_fill(context, device, stack.refused, words, &zero, sizeof zero));
    NF_TRY(nf_linalg(context)->solve_stack(context, &stack));
    for (int at = 0; at < OUTPUTS; at++) {
        const nf_array *output = call->outputs[at];
        if (output && output->device != (int32_t)device)
            NF_TRY(nf_copy(context, (nf_device)output->device,
                           nf_array_part(output, first, count).data, device, *buffers[at],
                           count * items_in_one(output) * (int64_t)size));
    }
    return nf_copy(context, NF_CPU, refused, device, stack.refused, count);
}

/* The usual solvers do several times less arithmetic, but take a fixed time for each matrix, and
 * share none so small among threads. */
static bool goes_together(const nf_context *context, const nf_stack_call *call) {
    enum { MOST_ENTRIES = 1 << 16, CPU_ORDER = 72, GPU_ORDER = 192, ORDER_PER_MATRIX = 12 };
    const int64_t *shape = call->A->shape, order = nf_min(shape[1], shape[2]);
    return call->options.solver != NF_SOLVER_DIRECT && order > 0 &&
           shape[1] * shape[2] <= MOST_ENTRIES && order <= ORDER_PER_MATRIX * shape[0] &&
           order <= (context->device == NF_CUDA ? GPU_ORDER : CPU_ORDER);
}

static nf_status choose_device(nf_context *context, const nf_stack_call *call) {
    const nf_array *A = call->A,
                   *arrays[] = {A, call->outputs[0], call->outputs[1], call->outputs[2]};
    nf_job_size size = {.core_seconds = nf_stack_core_seconds(A), .gpu = nf_stack_gpu_work(A)};
    for (size_t at = 0; at < NF_COUNT_OF(arrays); at++)
        if (arrays[at])
            size.moved_bytes += (double)A->shape[0] * (double)items_in_one(arrays[at]) *
                                (double)nf_dtype_size(arrays[at]->dtype);
    NF_TRY(nf_choose_device(context, arrays, NF_COUNT_OF(arrays), size));
    for (int at = 0; at < OUTPUTS; at++)
        if (call->outputs[at])
            NF_TRY(nf_check_output_device(context, "an output", call->outputs[at]));
    return NF_OK;
}

/* A part is moved with the gaps between its matrices, and its outputs have up to twice its entries.
 */
static int64_t matrices_per_part(const nf_context *context, const nf_array *A) {
    enum { MOST_BYTES = 256 << 20 };
    const int64_t room =
        context->memory_limit ? nf_min(MOST_BYTES, context->memory_limit / 2) : MOST_BYTES;
    return 1 + room / (llabs(A->strides[0]) + 3 * items_in_one(A) * (int64_t)sizeof(double));
}

nf_status nf_solve_stack(nf_context *context, const nf_stack_call *call) {
    const int64_t count = call->A->shape[0];
    if (count == 0) return NF_OK;
    NF_TRY(choose_device(context, call));
    nf_progress_start(context, "matrices", (double)count);
    const bool together = goes_together(context, call);
    nf_trace("a stack in lanes", together);
    const int64_t step = together ? nf_min(count, matrices_per_part(context, call->A)) : 1;
    uint8_t *refused;
    NF_TRY(nf_alloc(context, NF_CPU, step, 1, "the results", &refused));
    for (int64_t first = 0; first < count; first += step) {
        const int64_t size = nf_min(step, count - first);
        const nf_scope scope = nf_scope_open(context);
        refused[0] = true;
        if (together) NF_TRY(solve_together(context, call, first, size, refused));
        nf_scope_close(context, scope);
        for (int64_t at = 0; at < size; at++)
            if (refused[at]) NF_TRY(solve_alone(context, call, first + at));
        NF_TRY(nf_progress_reach(context, (double)(first + size)));
    }
    return NF_OK;
}
