/* NumPy's .npy format, versions 1 to 3. */
#ifndef NF_IO_NPY_H
#define NF_IO_NPY_H

#include "io/input.h"

bool nf_is_npy(const nf_input *input);

/* `dtype` 0 keeps float32, and makes every other type float64. `array` lies in `storage`, which is
 * the input's own memory if nothing had to be converted. */
nf_status nf_read_npy(nf_context *context, nf_input *input, int32_t dtype, nf_array *array,
                      nf_bytes *storage);

#endif
