/* Building an nf_result. Its parts outlive the call, so they do not come from nf_alloc. */
#ifndef NF_CORE_RESULT_H
#define NF_CORE_RESULT_H

#include "core/context.h"

NF_BEGIN_C

/* Like nf_call_begin and nf_call_end, for a call that returns a result: the first creates
 * `*result`, and the second frees it and sets it to NULL if the call failed. */
nf_status nf_result_call_begin(nf_context *context, nf_result **result);
nf_status nf_result_call_end(nf_context *context, nf_result **result, nf_status status);

/* NF_RETURN_JOB, for `work` that fills `*result`. Parts that it adds again hide the earlier ones.
 */
#define NF_RETURN_RESULT(context, result, work)                                                    \
    NF_TRY(nf_result_call_begin(context, result));                                                 \
    nf_status nf_done;                                                                             \
    do nf_done = (work);                                                                           \
    while (nf_retry_on_cpu(context, nf_done));                                                     \
    return nf_result_call_end(context, result, nf_done)

/* Names are string literals. */

/* Adds a copy of the C-contiguous host array `array`. */
nf_status nf_result_copy_array(nf_context *context, nf_result *result, const char *name,
                               nf_array array);

/* Adds `array` itself. `release(owner)` runs when the result is freed, or at once on failure. */
nf_status nf_result_adopt_array(nf_context *context, nf_result *result, const char *name,
                                nf_array array, void (*release)(void *), void *owner);

/* Adds copies of `count` strings. */
nf_status nf_result_copy_texts(nf_context *context, nf_result *result, const char *name,
                               const char *const *texts, int64_t count);

/* Adds `count` strings that fill the `size` bytes of `*chars`, which is from malloc. Once it has
 * taken that block, it sets `*chars` to NULL. */
nf_status nf_result_adopt_texts(nf_context *context, nf_result *result, const char *name,
                                char **chars, size_t size, int64_t count);

/* Outputs that the caller may place, once their shape is known. */
typedef struct nf_placing {
    nf_place_callback place; /* or NULL */
    void *user;
    nf_result *result;
} nf_placing;

/* Finds room for `array`, a view without data: the caller's, or else in the result. */
nf_status nf_place_output(nf_context *context, const nf_placing *outputs, const char *name,
                          nf_array *array);

NF_END_C

#endif
