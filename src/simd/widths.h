/* What code outside the SIMD templates needs to know of vectors. */
#ifndef NF_SIMD_WIDTHS_H
#define NF_SIMD_WIDTHS_H

enum { NF_MOST_LANES = 16 }; /* of any instruction set and precision */

#endif
