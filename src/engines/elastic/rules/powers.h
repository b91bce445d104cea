/* Powers and logarithms of base 2, by Chebyshev fits to the working precision. They use only
 * arithmetic that is rounded correctly, so they have the same bits everywhere. For rules. */
#ifndef NF_ENGINES_ELASTIC_RULES_POWERS_H
#define NF_ENGINES_ELASTIC_RULES_POWERS_H

#define NF_HORNER(sum, x, coefficient) (sum) = nf_fused(sum, x, NF_CONSTANT(coefficient))

/* For powers whose result is a normal number. Whole ones are exact. */
NF_RULE nf_number power_of_two(nf_number power) {
    /* Adding this leaves the nearest whole number in the low bits. */
    const nf_number rounder = NF_CONSTANT(NF_IS_SINGLE ? 0x1.8p23 : 0x1.8p52);
    const nf_number whole = nf_plus(power, rounder), rest = power - (whole - rounder);
    nf_number sum;
    if (NF_IS_SINGLE) {
        sum = NF_CONSTANT(0.0001545316294512069);
        NF_HORNER(sum, rest, 0.0013390863364671234);
        NF_HORNER(sum, rest, 0.009618082557277852);
        NF_HORNER(sum, rest, 0.05550357114219078);
        NF_HORNER(sum, rest, 0.24022650760568126);
        NF_HORNER(sum, rest, 0.6931471880262288);
    } else {
        sum = NF_CONSTANT(4.4549605981865186e-10);
        NF_HORNER(sum, rest, 7.072585949269223e-09);
        NF_HORNER(sum, rest, 1.0178062445845774e-07);
        NF_HORNER(sum, rest, 1.321544258792169e-06);
        NF_HORNER(sum, rest, 1.525273382983612e-05);
        NF_HORNER(sum, rest, 0.0001540353044173605);
        NF_HORNER(sum, rest, 0.0013333558146416936);
        NF_HORNER(sum, rest, 0.009618129107606888);
        NF_HORNER(sum, rest, 0.0555041086648216);
        NF_HORNER(sum, rest, 0.24022650695910097);
        NF_HORNER(sum, rest, 0.6931471805599453);
    }
    NF_HORNER(sum, rest, 1);
    return nf_raise_exponent(sum, whole);
}

/* log2(1 + x) for x from 0 to 2, as an odd polynomial in x / (2 + x). */
NF_RULE nf_number log_of_one_plus(nf_number x) {
    const nf_number ratio = x / (NF_CONSTANT(2) + x), square = ratio * ratio;
    nf_number sum;
    if (NF_IS_SINGLE) {
        sum = NF_CONSTANT(0.5282377329225977);
        NF_HORNER(sum, square, 0.23507948215621904);
        NF_HORNER(sum, square, 0.4239992026581326);
        NF_HORNER(sum, square, 0.5763634851319096);
        NF_HORNER(sum, square, 0.9618122503888475);
        NF_HORNER(sum, square, 2.885390027597268);
    } else {
        sum = NF_CONSTANT(0.6483812023556174);
        NF_HORNER(sum, square, -0.4410939615289443);
        NF_HORNER(sum, square, 0.41832300276383205);
        NF_HORNER(sum, square, 0.04186503472721196);
        NF_HORNER(sum, square, 0.17269044671983075);
        NF_HORNER(sum, square, 0.16659321140940006);
        NF_HORNER(sum, square, 0.19268842599261984);
        NF_HORNER(sum, square, 0.22192919008994835);
        NF_HORNER(sum, square, 0.2623093603390609);
        NF_HORNER(sum, square, 0.3205988609470471);
        NF_HORNER(sum, square, 0.41219858381003466);
        NF_HORNER(sum, square, 0.5770780163487219);
        NF_HORNER(sum, square, 0.9617966939260021);
        NF_HORNER(sum, square, 2.8853900817779268);
    }
    return ratio * sum;
}

#endif
