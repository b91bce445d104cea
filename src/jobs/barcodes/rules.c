#include "jobs/barcodes/rules.h"

#include <string.h>

enum { SHORTEST_LOOP = 3 };

/* Whatever the locale. Returns the end, or NULL. */
static const char *read_share(const char *text, double *share) {
    double digits = 0, divisor = 0;
    const char *start = text += strspn(text, " ");
    for (; (*text >= '0' && *text <= '9') || (*text == '.' && divisor == 0); text++) {
        divisor = *text == '.' ? 1 : 10 * divisor;
        if (*text != '.') digits = 10 * digits + (*text - '0');
    }
    *share = digits / fmax(divisor, 1);
    return text > start ? text + strspn(text, " ") : NULL;
}

static nf_status read_gc(nf_context *context, const char *text, nf_rules *rules) {
    const char *dash = read_share(text, &rules->least_gc);
    const char *end = dash && *dash == '-' ? read_share(dash + 1, &rules->most_gc) : NULL;
    if (end && !*end && rules->least_gc <= rules->most_gc && rules->most_gc <= 1) return NF_OK;
    return nf_fail(context, NF_ERROR_VALUE,
                   "{gc} must be two rising shares from 0 to 1, such as 0.4-0.6");
}

/* A letter's place is the set of its bases, with A as the lowest bit. */
static unsigned bases_of(char letter) {
    static const char letters[] = ".ACMGRSVTWYHKDBN.acmgrsvtwyhkdbn";
    const char *found = strchr(letters, letter);
    return found ? (unsigned)(found - letters) % 16 : 0;
}

static bool read_motif(const char *text, int length, nf_motif *both) {
    both[0] = both[1] = (nf_motif){.length = length};
    for (int at = 0; at < length; at++) {
        const unsigned bases = bases_of(text[at]);
        if (!bases) return false;
        for (int base = 0; base < 4; base++) {
            both[0].matches[base] |= (bases >> base & 1) << at;
            both[1].matches[3 - base] |= (bases >> base & 1) << (length - 1 - at);
        }
    }
    return true;
}

nf_status nf_read_rules(nf_context *context, const char *gc, const char *avoid, int64_t max_run,
                        int64_t max_repeat, int64_t max_stem, nf_rules *rules) {
    rules->max_repeat = (int)nf_min(max_repeat, NF_LONGEST_CONSTRUCT);
    rules->max_run = (int)nf_min(max_run, NF_LONGEST_CONSTRUCT);
    rules->max_stem = (int)nf_min(max_stem, NF_LONGEST_CONSTRUCT);
    rules->motif_count = 0;
    for (const char *at = avoid; at && *(at += strspn(at, ", ")); rules->motif_count += 2) {
        const size_t length = strcspn(at, ", ");
        if (rules->motif_count == 2 * NF_MOST_MOTIFS || length > NF_LONGEST_MOTIF)
            return nf_fail(context, NF_ERROR_VALUE,
                           "{avoid} takes up to %d motifs of up to %d letters", NF_MOST_MOTIFS,
                           NF_LONGEST_MOTIF);
        if (!read_motif(at, (int)length, rules->motifs + rules->motif_count))
            return nf_fail(context, NF_ERROR_VALUE,
                           "{avoid} takes bases in IUPAC letters, such as GAATTC; motif %d, "
                           "counting from 0, has other signs",
                           rules->motif_count / 2);
        at += length;
    }
    return read_gc(context, gc ? gc : "0.4-0.6", rules);
}

static int gc_breaches(const nf_rules *rules, const nf_barcode *barcode, int length) {
    const double slack = 1e-9;
    int count = 0;
    for (int at = 0; at < length; at++) count += barcode->bases[at] == 1 || barcode->bases[at] == 2;
    return (int)fmax(0, fmax(ceil(rules->least_gc * length - slack) - count,
                             count - floor(rules->most_gc * length + slack)));
}

/* Whether the `size` bases that end with `last` take in one of the barcode. */
static bool touches(const nf_construct *construct, int length, int last, int size) {
    return last >= construct->first && last - size + 1 < construct->first + length;
}

static int run_breaches(const nf_construct *construct, int length, int max_run) {
    int count = 0;
    for (int at = 1, run = 1; at < construct->length; at++) {
        run = construct->bases[at] == construct->bases[at - 1] ? run + 1 : 1;
        count += run > max_run && touches(construct, length, at, max_run + 1);
    }
    return count;
}

/* Of two different bases in turn. */
static int repeat_breaches(const nf_construct *construct, int length, int max_repeat) {
    const int size = 2 * (max_repeat + 1);
    const uint8_t *bases = construct->bases;
    int count = 0;
    for (int at = 2, run = 2; at < construct->length; at++) {
        run = bases[at] == bases[at - 2] && bases[at] != bases[at - 1] ? run + 1 : 2;
        count += run >= size && touches(construct, length, at, size);
    }
    return count;
}

/* runs[j] is the stem that grows outward from the pair (i, j), for each i in turn. */
static int stem_breaches(const nf_construct *construct, int length, int max_stem) {
    const int size = max_stem + 1, total = construct->length;
    if (2 * size + SHORTEST_LOOP > total) return 0;
    uint8_t runs[2][NF_LONGEST_CONSTRUCT + 1] = {{0}};
    int count = 0;
    for (int i = 0; i < nf_min(total, construct->first + length + max_stem); i++) {
        const uint8_t wanted = 3 - construct->bases[i], *outer = runs[i % 2];
        uint8_t *own = runs[1 - i % 2], longest = 0;
        for (int j = i + SHORTEST_LOOP + 1; j < total; j++) {
            own[j] = (uint8_t)((outer[j + 1] + 1) & -(construct->bases[j] == wanted));
            longest = own[j] > longest ? own[j] : longest;
        }
        for (int j = i + SHORTEST_LOOP + 1; longest >= size && j < total; j++)
            count += own[j] >= size && (touches(construct, length, i, size) ||
                                        touches(construct, length, j + size - 1, size));
    }
    return count;
}

/* By the shift-and method. */
static int motif_breaches(const nf_rules *rules, const nf_construct *construct, int length) {
    int count = 0;
    for (const nf_motif *motif = rules->motifs; motif < rules->motifs + rules->motif_count;
         motif++) {
        uint32_t matched = 0;
        for (int at = 0; at < construct->length; at++) {
            matched = (matched << 1 | 1) & motif->matches[construct->bases[at]];
            count +=
                matched >> (motif->length - 1) && touches(construct, length, at, motif->length);
        }
    }
    return count;
}

int nf_count_breaches(const nf_rules *rules, const nf_chemistry *chemistry,
                      const nf_barcode *barcode, int *breaches) {
    const int length = chemistry->length;
    nf_construct construct;
    nf_build_construct(chemistry, barcode, 0, NF_LONGEST_FLANK, false, &construct);
    breaches[NF_CONSTRAINT_GC] = gc_breaches(rules, barcode, length);
    breaches[NF_CONSTRAINT_RUN] = run_breaches(&construct, length, rules->max_run);
    breaches[NF_CONSTRAINT_REPEAT] = repeat_breaches(&construct, length, rules->max_repeat);
    breaches[NF_CONSTRAINT_STEM] = stem_breaches(&construct, length, rules->max_stem);
    breaches[NF_CONSTRAINT_MOTIF] = motif_breaches(rules, &construct, length);
    int sum = 0;
    for (int at = 0; at < NF_CONSTRAINT_EDIT; at++) sum += breaches[at];
    return sum;
}

bool nf_meets_rules(const nf_rules *rules, const nf_chemistry *chemistry,
                    const nf_barcode *barcode) {
    const int length = chemistry->length;
    if (gc_breaches(rules, barcode, length)) return false;
    nf_construct construct;
    nf_build_construct(chemistry, barcode, 0, NF_LONGEST_FLANK, false, &construct);
    return !run_breaches(&construct, length, rules->max_run) &&
           !repeat_breaches(&construct, length, rules->max_repeat) &&
           !motif_breaches(rules, &construct, length) &&
           !stem_breaches(&construct, length, rules->max_stem);
}
