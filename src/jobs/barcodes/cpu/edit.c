/* Levenshtein distance by bit vectors (Myers, 1999). A lane is a barcode of the kit, whose bases
 * are the bits of a word; a column of the table is held as its steps up and its steps down. */
#include "jobs/barcodes/cpu/kernels.h"
#include "simd/simd.h"

typedef NF_BY_PRECISION(uint32_t, uint64_t) word;
typedef word words __attribute__((vector_size(NF_VECTOR_BYTES)));
typedef uint64_t stored_words __attribute__((vector_size(NF_LANES * sizeof(uint64_t))));

typedef struct column {
    words up, down;
} column;

NF_ALWAYS_INLINE words load(const uint64_t *from) {
    stored_words stored;
    memcpy(&stored, from, sizeof stored);
    return __builtin_convertvector(stored, words);
}

NF_ALWAYS_INLINE column advance(column last, words equal) {
    const words vertical = equal | last.down;
    const words horizontal = (((equal & last.up) + last.up) ^ last.up) | equal;
    const words rises = (last.down | ~(horizontal | last.up)) << 1 | 1;
    const words falls = (last.up & horizontal) << 1;
    return (column){falls | ~(vertical | rises), rises & vertical};
}

NF_ALWAYS_INLINE words count_bits(words bits) {
    const word ones = ~(word)0;
    bits -= bits >> 1 & ones / 3;
    bits = (bits & ones / 5) + (bits >> 2 & ones / 5);
    bits = (bits + (bits >> 4)) & ones / 17;
    for (unsigned shift = 8; shift < NF_REAL_BITS; shift *= 2) bits += bits >> shift;
    return bits & 127;
}

NF_ALWAYS_INLINE words bottom_of(column last, int length) {
    const word used = ~(word)0 >> (NF_REAL_BITS - length);
    return (word)length + count_bits(last.up & used) - count_bits(last.down & used);
}

static void distances(const nf_bit_planes *kit, int64_t count, const uint8_t *bases, int length,
                      uint8_t *found) {
    typedef uint8_t bytes __attribute__((vector_size(NF_LANES)));
    for (int64_t first = 0; first < count; first += NF_LANES) {
        const words low = load(kit->low + first), high = load(kit->high + first);
        const words equal[4] = {~low & ~high, low & ~high, ~low & high, low & high};
        column forward = {~(words){0}, {0}}, reverse = forward;
        for (int at = 0; at < length; at++) {
            forward = advance(forward, equal[bases[at]]);
            reverse = advance(reverse, equal[3 - bases[length - 1 - at]]);
        }
        const words one = bottom_of(forward, length), other = bottom_of(reverse, length);
        const bytes least = __builtin_convertvector(
            (words)nf_vec_select((nf_vec_bits)(one < other), (nf_vec)one, (nf_vec)other), bytes);
        memcpy(found + first, &least, sizeof least);
    }
}

const nf_edit_kernels NF_VARIANT(nf_edit_kernels_for) = {distances};
