/* NumPy's .npy format, versions 1 to 3. */
#ifndef NF_IO_FORMATS_NPY_H
#define NF_IO_FORMATS_NPY_H

#include "io/formats/signatures.h"

enum { NF_NPY_MOST_AXES = 3 };

typedef struct nf_npy_header {
    int dtype; /* an nf_dtype, or negative for long double */
    size_t item_size;
    bool swapped, fortran;
    int ndim;
    int64_t shape[NF_NPY_MOST_AXES];
    const char *values;
} nf_npy_header;

/* `parsed` starts zeroed. */
nf_status nf_read_npy_header(nf_context *context, const nf_input *input, nf_npy_header *parsed);

/* That `held` bytes of values are what the header promises. */
nf_status nf_check_npy_size(nf_context *context, const char *name, const nf_npy_header *header,
                            int64_t held);

double nf_npy_item(const nf_npy_header *from, int64_t index);

enum { NF_AS_VECTORS = -1 };

/* `dtype` 0 keeps float32, and makes every other type float64; NF_AS_VECTORS makes float16 float32.
 * `array` lies in `storage`, which is the input's own memory if nothing had to be converted, but a
 * mapping only with `map`. */
nf_status nf_read_npy(nf_context *context, nf_input *input, int32_t dtype, bool map,
                      nf_array *array, nf_bytes *storage);

#endif
