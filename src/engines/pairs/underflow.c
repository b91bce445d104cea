#include "engines/pairs/underflow.h"

#include <float.h>

/* Takes the least subnormal difference to one whose square is normal. */
enum { FLOAT32_EXPONENT = 149 - 63, FLOAT64_EXPONENT = 1074 - 511 };

static bool may_underflow(const nf_pair_measure *measure, const nf_source *source) {
    return source->has_tiny_values && nf_vector_type(source->dtype) == measure->dtype &&
           !measure->absolute && !measure->normalize;
}

static nf_source scaled_source(nf_source source, int exponent) {
    source.exponent = exponent;
    source.magnitude = ldexp(source.magnitude, exponent);
    return source;
}

nf_status nf_pair_scale_up(nf_context *context, nf_pair_measure *measure, nf_source *x,
                           nf_source *y, double known) {
    if (measure->normalize == NF_UNIT_NORM) x->exponent = y->exponent = 1;
    if (context->allows_underflow || !(may_underflow(measure, x) || may_underflow(measure, y)))
        return NF_OK;
    const bool single = measure->dtype == NF_FLOAT32;
    if (!measure->root && fmax(x->magnitude, y->magnitude) < sqrt(single ? FLT_MIN : DBL_MIN))
        return nf_fail(context, NF_ERROR_VALUE,
                       "the values of %s are so small that squared distances underflow %s; scale "
                       "the data up%s",
                       may_underflow(measure, x) ? x->name : y->name,
                       nf_dtype_name((int32_t)measure->dtype),
                       single ? ", or use " NF_NAME("float64") : "");

    for (int exponent = single ? FLOAT32_EXPONENT : FLOAT64_EXPONENT; exponent > 0; exponent--) {
        const nf_source new_x = scaled_source(*x, exponent), new_y = scaled_source(*y, exponent);
        nf_pair_measure scaled = *measure;
        scaled.penalty = ldexp(measure->penalty, 2 * exponent);
        if (nf_pair_may_overflow(&scaled, &new_x, &new_y) ||
            nf_pair_scaled(measure, known, exponent) > (single ? FLT_MAX : DBL_MAX))
            continue;
        *measure = scaled;
        *x = new_x;
        *y = new_y;
        break;
    }
    return NF_OK;
}

nf_status nf_pair_scale_distances(nf_context *context, const nf_pair_measure *measure,
                                  const nf_array *distances, int exponent) {
    /* The factor's square may be out of range. */
    NF_TRY(nf_scale_array(context, distances, exponent));
    return nf_pair_scales_twice(measure) ? nf_scale_array(context, distances, exponent) : NF_OK;
}
