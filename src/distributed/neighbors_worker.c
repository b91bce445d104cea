/* Improving the top-k lists of one chunk with the series of another. */
#include "distributed/partial.h"
#include "engines/pairs/neighbors.h"

nf_status nf_partial_neighbors(nf_context *context, const nf_collection *X, const nf_collection *Y,
                               const nf_measure *measure, const nf_array *indices,
                               const nf_array *distances) {
    NF_TRY(nf_call_begin(context));
    return nf_call_end(context, nf_improve_neighbors(context, X, Y, measure, indices, distances));
}
