/* The caller's arrays, as they are: lists of indices, parts, overlaps, and moving between devices.
 */
#ifndef NF_DATA_VIEWS_H
#define NF_DATA_VIEWS_H

#include "core/array.h"

NF_BEGIN_C

/* That `array` is a list of int32 or int64. */
nf_status nf_check_indices(nf_context *context, const char *name, const nf_array *array);

NF_INLINE int64_t nf_index_at(const nf_array *indices, int64_t at) {
    const char *item = (const char *)indices->data + at * indices->strides[0];
    return indices->dtype == NF_INT32 ? *(const int32_t *)item : *(const int64_t *)item;
}

/* Along the first axis: array[first : first + count], and array[index]. */
nf_array nf_array_part(const nf_array *array, int64_t first, int64_t count);
nf_array nf_array_item(const nf_array *array, int64_t index);

bool nf_arrays_overlap(const nf_array *a, const nf_array *b);

/* Points the view at a copy on `device`, in the current scope, unless it is there. */
nf_status nf_array_move(nf_context *context, nf_device device, nf_array *array);

NF_END_C

#endif
