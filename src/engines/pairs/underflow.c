#include "engines/pairs/underflow.h"

#include <float.h>

/* Takes the least subnormal difference to one whose square is normal. */
enum { FLOAT32_EXPONENT = 149 - 63, FLOAT64_EXPONENT = 1074 - 511 };

static bool may_underflow(const nf_pair_measure *measure, const nf_source *source) {
    return source->has_tiny_values && nf_vector_type(source->dtype) == measure->dtype &&
           !measure->absolute && !(measure->normalize & NF_RESCALINGS) &&
           measure->metric != NF_METRIC_SOFT_DTW;
}

/* The parameters of the others are in the units of the values. */
static bool can_scale(const nf_pair_measure *measure) {
    return !measure->euclidean || nf_has_trait(measure, NF_ANY_COST);
}

/* The kernels take an infinite value for the end of a series. */
static nf_status check_slopes(nf_context *context, const nf_pair_measure *measure,
                              const nf_source *source) {
    const double largest = measure->dtype == NF_FLOAT32 ? FLT_MAX : DBL_MAX;
    if ((measure->normalize & (NF_SLOPES | NF_Z_SCORES)) != NF_SLOPES ||
        source->magnitude < largest / 4)
        return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "%s has values so large that its derivative may overflow; scale the data down",
                   source->name);
}

static nf_source scaled_source(nf_source source, int exponent) {
    source.exponent = exponent;
    source.magnitude = ldexp(source.magnitude, exponent);
    return source;
}

nf_status nf_pair_scale_up(nf_context *context, nf_pair_measure *measure, nf_source *x,
                           nf_source *y, double known) {
    NF_TRY(check_slopes(context, measure, x));
    NF_TRY(check_slopes(context, measure, y));
    if (measure->normalize == NF_UNIT_NORM) x->exponent = y->exponent = 1;
    if (context->allows_underflow || !(may_underflow(measure, x) || may_underflow(measure, y)))
        return NF_OK;
    const bool single = measure->dtype == NF_FLOAT32;
    if ((nf_pair_scales_twice(measure) || !can_scale(measure)) &&
        fmax(x->magnitude, y->magnitude) < sqrt(single ? FLT_MIN : DBL_MIN))
        return nf_fail(context, NF_ERROR_VALUE,
                       "the values of %s are so small that squared distances underflow %s; scale "
                       "the data up%s",
                       may_underflow(measure, x) ? x->name : y->name,
                       nf_dtype_name((int32_t)measure->dtype),
                       single ? ", or use " NF_NAME("float64") : "");
    if (!can_scale(measure)) return NF_OK;

    for (int exponent = single ? FLOAT32_EXPONENT : FLOAT64_EXPONENT; exponent > 0; exponent--) {
        const nf_source new_x = scaled_source(*x, exponent), new_y = scaled_source(*y, exponent);
        nf_pair_measure scaled = *measure;
        scaled.penalty = ldexp(measure->penalty, measure->euclidean ? exponent : 2 * exponent);
        if (nf_has_trait(measure, NF_ANY_COST)) scaled.parameters[0] = scaled.penalty;
        if (nf_pair_may_exceed(&scaled, &new_x, &new_y) ||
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
