/* A designed kit as texts: its names, its oligos, and Dorado's arrangement. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/result.h"
#include "jobs/barcodes/design.h"

enum { LONGEST_PREFIX = 40, NAME_SIZE = LONGEST_PREFIX + 24 };

static const char DIGITS[] = "0123456789";

/* Names such as BC01, BC02, ... New ones go on from `last`. */
typedef struct numbering {
    char prefix[LONGEST_PREFIX + 1];
    int width;
    int64_t last;
    bool covers_kit;
} numbering;

static void write_name(const numbering *names, int64_t number, char *name) {
    (void)snprintf(name, NAME_SIZE, "%s%0*" PRId64, names->prefix, names->width, number);
}

static bool continues_kept(const nf_kit *keep, numbering *names) {
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_-.0123456789";
    const char *first = keep->names[0];
    size_t prefix = strlen(first);
    if (prefix > LONGEST_PREFIX || first[strspn(first, plain)]) return false;
    while (prefix > 0 && strchr(DIGITS, first[prefix - 1])) prefix--;
    *names = (numbering){.width = (int)strlen(first + prefix), keep->count, prefix > 0};
    memcpy(names->prefix, first, prefix);
    for (int64_t at = 0; at < keep->count; at++) {
        char name[NAME_SIZE];
        write_name(names, at + 1, name);
        if (strcmp(name, keep->names[at]) != 0) return false;
    }
    return true;
}

static numbering choose_names(int64_t count, const nf_kit *keep) {
    numbering names;
    if (keep && keep->names && continues_kept(keep, &names)) return names;
    names = (numbering){"BC", 2, keep ? keep->count : 0, !keep || !keep->names};
    for (int64_t rest = count; rest >= 100; rest /= 10) names.width++;
    for (int64_t at = 0; !names.covers_kit && at < keep->count; at++)
        if (strncmp(keep->names[at], "BC", 2) == 0)
            names.last =
                nf_max(names.last, nf_min(strtoll(keep->names[at] + 2, NULL, 10), INT64_MAX / 2));
    return names;
}

static nf_status add_arrangement(nf_context *context, const nf_design *design,
                                 const numbering *names, nf_result *result) {
    const nf_flanks *flanks = &design->chemistry.flanks;
    char front[NF_LONGEST_FLANK + 1], rear[NF_LONGEST_FLANK + 1], text[1024], *to = text;
    (void)nf_spell_bases(flanks->front.bases, flanks->front.length, front);
    (void)nf_spell_bases(flanks->rear.bases, flanks->rear.length, rear);
    to += sprintf(to, "[arrangement]\nname = \"nearfar_kit\"\nkit = \"%s\"\n", names->prefix);
    for (int end = 1; end <= flanks->strands; end++)
        to += sprintf(to,
                      "mask%d_front = \"%s\"\nmask%d_rear = \"%s\"\n"
                      "barcode%d_pattern = \"%s%%0%di\"\n",
                      end, front, end, rear, end, names->prefix, names->width);
    (void)sprintf(to, "first_index = 1\nlast_index = %" PRId64 "\n", design->kit.room);
    return nf_result_copy_texts(context, result, "arrangement", (const char *[]){text}, 1);
}

nf_status nf_spell_kit(nf_context *context, const nf_design *design, const nf_kit *keep,
                       nf_result *result) {
    enum { NAMES, SEQUENCES, FORWARD, REVERSE, PARTS };
    static const char *const parts[PARTS] = {"names", "sequences", "forward", "reverse"};
    const int64_t count = design->kit.room;
    for (int64_t at = 0; keep && keep->names && at < keep->count; at++)
        if (!keep->names[at]) return nf_fail(context, NF_ERROR_VALUE, "a name of {keep} is NULL");
    const numbering names = choose_names(count, keep);
    const char **texts;
    char *chars;
    NF_TRY(nf_alloc(context, NF_CPU, count, sizeof *texts, "the kit", &texts));
    NF_TRY(nf_alloc(context, NF_CPU, count, NF_LONGEST_CONSTRUCT + 1, "the kit", &chars));
    for (int part = 0; part < PARTS; part++) {
        for (int64_t at = 0; at < count; at++) {
            char *text = chars + at * (NF_LONGEST_CONSTRUCT + 1);
            const bool has_name = part == NAMES && at < design->kept && keep && keep->names;
            texts[at] = has_name ? keep->names[at] : text;
            nf_construct construct;
            nf_build_construct(&design->chemistry, design->kit.barcodes + at, part == REVERSE,
                               part >= FORWARD ? NF_LONGEST_FLANK : 0, false, &construct);
            if (part == NAMES)
                write_name(&names, names.last + at + 1 - design->kept, text);
            else
                (void)nf_spell_bases(construct.bases, construct.length, text);
        }
        NF_TRY(nf_result_copy_texts(context, result, parts[part], texts, count));
    }
    const char *flanks = nf_flanks_of(design->options.flanks, keep);
    NF_TRY(nf_result_copy_texts(context, result, "flanks",
                                (const char *[]){flanks ? flanks : "native"}, 1));
    return names.covers_kit ? add_arrangement(context, design, &names, result) : NF_OK;
}

nf_kit nf_result_kit(const nf_result *result) {
    nf_kit kit = {.names = nf_result_texts(result, "names", NULL)};
    kit.sequences = nf_result_texts(result, "sequences", &kit.count);
    const char *const *flanks = nf_result_texts(result, "flanks", NULL);
    if (flanks) kit.flanks = *flanks;
    return kit;
}
