#include "plot/classes.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "output/measure.h"

enum { MOST_LABELS = 100000 };

static void list_members(session *job, int64_t rows, classes *all) {
    for (int style = 0; style < STYLES; style++) all->styles[style] = (uint8_t)style;
    all->members = allocate(job, (double)rows, sizeof *all->members, "the plot");
    all->starts = allocate(job, (double)(all->count + 2), sizeof *all->starts, "the plot");
    for (int64_t row = 0; row < rows; row++) all->starts[all->of[row] + 2]++;
    for (int64_t at = 2; at < all->count + 2; at++) all->starts[at] += all->starts[at - 1];
    for (int64_t row = 0; row < rows; row++) all->members[all->starts[all->of[row] + 1]++] = row;
}

classes classes_by_cluster(session *job, const nf_array *labels, int64_t k) {
    classes found = {.title = "cluster", .count = k, .of = labels->data};
    list_members(job, labels->shape[0], &found);
    return found;
}

/* Numbers rise, and come before words. */
static int compare_names(const void *a, const void *b) {
    const char *texts[] = {*(const char *const *)a, *(const char *const *)b};
    double values[2];
    for (int at = 0; at < 2; at++) {
        char *end;
        values[at] = strtod(texts[at], &end);
        if (end == texts[at] || *end || isnan(values[at])) values[at] = INFINITY;
    }
    if (values[0] != values[1]) return values[0] < values[1] ? -1 : 1;
    return strverscmp(texts[0], texts[1]);
}

typedef struct slot {
    const char *name;
    int64_t rank;
} slot;

static slot *find_slot(slot *slots, uint64_t count, const char *name) {
    uint64_t hash = 0;
    for (const char *at = name; *at; at++) hash = (hash + (unsigned char)*at) * 0x9E3779B97F4A7C15;
    uint64_t at = (hash >> 24) % count;
    while (slots[at].name && strcmp(slots[at].name, name) != 0) at = (at + 1) % count;
    return &slots[at];
}

/* Leaves `found` and `of` alone unless the texts have from `least` to `most` values. */
static void try_texts(session *job, const char *title, const char *const *texts, int64_t rows,
                      int64_t least, int64_t most, int64_t *of, classes *found) {
    const uint64_t slot_count = 2 * (uint64_t)most + 3;
    slot *slots = allocate(job, (double)slot_count, sizeof *slots, "the plot");
    const char **names = allocate(job, (double)most + 1, sizeof *names, "the plot");
    int64_t count = 0;
    for (int64_t row = 0; row < rows && count <= most; row++) {
        slot *own = find_slot(slots, slot_count, texts[row]);
        if (!own->name) own->name = names[count++] = texts[row];
    }
    if (count < least || count > most) return;
    qsort((void *)names, (size_t)count, sizeof *names, compare_names);
    for (int64_t at = 0; at < count; at++) find_slot(slots, slot_count, names[at])->rank = at;
    for (int64_t row = 0; row < rows; row++)
        of[row] = find_slot(slots, slot_count, texts[row])->rank;
    *found = (classes){.title = title, .count = count, .of = of, .names = names};
}

classes classes_by_label(session *job, const input *source, int64_t rows) {
    enum { MOST_IN_CARRIED = 12 };
    int64_t carried_count;
    int64_t *of = allocate(job, (double)rows, sizeof *of, "the plot");
    classes found = {.count = 1, .of = of};
    const char *const *labels = nf_result_texts(source->loaded, "labels", NULL);
    if (labels) try_texts(job, "label", labels, rows, 1, MOST_LABELS, of, &found);
    const char *const *headings =
        nf_result_texts(source->loaded, "carried_headings", &carried_count);
    const char *const *cells = nf_result_texts(source->loaded, "carried", NULL);
    const int64_t most = rows / 2 < MOST_IN_CARRIED ? rows / 2 : MOST_IN_CARRIED;
    for (int64_t at = 0; at < carried_count && !found.title; at++)
        try_texts(job, headings[at], cells + at * rows, rows, 2, most, of, &found);
    list_members(job, rows, &found);
    return found;
}

classes classes_by_number(session *job, const nf_array *clusters) {
    const int64_t rows = clusters->shape[0];
    char(*digits)[24] = allocate(job, (double)rows, sizeof *digits, "the plot");
    const char **texts = allocate(job, (double)rows, sizeof *texts, "the plot");
    for (int64_t row = 0; row < rows; row++) {
        (void)snprintf(digits[row], sizeof *digits, "%" PRId64,
                       ((const int64_t *)clusters->data)[row]);
        texts[row] = digits[row];
    }
    int64_t *of = allocate(job, (double)rows, sizeof *of, "the plot");
    classes found = {.count = 1, .of = of};
    try_texts(job, "cluster", texts, rows, 1, MOST_LABELS, of, &found);
    list_members(job, rows, &found);
    return found;
}

void match_styles(classes *labels, const classes *clusters) {
    int64_t shared[STYLES][STYLES] = {{0}};
    for (int64_t row = 0; row < labels->starts[labels->count]; row++)
        shared[labels->of[row] % STYLES][clusters->of[row] % STYLES]++;
    for (int turn = 0; turn < STYLES; turn++) {
        int label = 0, style = 0;
        for (int at = 0; at < STYLES * STYLES; at++) {
            if (shared[at / STYLES][at % STYLES] <= shared[label][style]) continue;
            label = at / STYLES;
            style = at % STYLES;
        }
        labels->styles[label] = (uint8_t)style;
        for (int at = 0; at < STYLES; at++) shared[label][at] = shared[at][style] = -1;
    }
}

void share_styles(classes *labels, const classes *others) {
    if (!labels->names || !others->names) return;
    int64_t further = others->count;
    for (int64_t at = 0; at < labels->count && at < STYLES; at++) {
        const char *const *same = bsearch(&labels->names[at], others->names, (size_t)others->count,
                                          sizeof *others->names, compare_names);
        labels->styles[at] = (uint8_t)((same ? same - others->names : further++) % STYLES);
    }
}

phrase class_name(const classes *all, int64_t which) {
    if (!all->names) return compose("%" PRId64, which);
    return brief(*all->names[which] ? all->names[which] : "(empty)");
}

int spread_rows(const classes *all, int most, int64_t *rows) {
    /* Each class gives `depth` rows if it has them, and the first `extra` one more. */
    int64_t depth = 0, extra = most;
    for (;; depth++) {
        int64_t giving = 0;
        for (int64_t at = 0; at < all->count; at++) giving += class_size(all, at) > depth;
        if (giving == 0 || giving > extra) break;
        extra -= giving;
    }
    int count = 0;
    for (int64_t at = 0; at < all->count; at++) {
        const int64_t size = class_size(all, at);
        const int64_t given = size <= depth ? size : depth + (extra-- > 0);
        for (int64_t taken = 0; taken < given; taken++)
            rows[count++] = all->members[all->starts[at] + taken * size / given];
    }
    return count;
}

/* A label that is a number needs a word before it. */
static bool is_word(const char *label) {
    return !strchr("+-.0123456789", *label);
}

phrase class_title(const classes *all, int64_t which) {
    const phrase name = class_name(all, which);
    return is_word(name.text) ? name : compose("%s %s", brief(all->title).text, name.text);
}

phrase describe_members(session *job, const classes *all, int64_t which, const classes *labels) {
    if (!labels->title || class_size(all, which) == 0) return (phrase){""};
    int64_t best = 0;
    int64_t *counts = allocate(job, (double)labels->count, sizeof *counts, "the plot");
    for (int64_t at = all->starts[which]; at < all->starts[which + 1]; at++) {
        const int64_t label = labels->of[all->members[at]];
        if (++counts[label] > counts[best]) best = label;
    }
    return compose("%" PRId64 "%% %s", 100 * counts[best] / class_size(all, which),
                   class_title(labels, best).text);
}

static phrase key_text(const classes *all, int64_t which, double ems) {
    const phrase size = compose(" (%s)", grouped(class_size(all, which)).text);
    const char *name = all->names && *all->names[which] ? all->names[which] : NULL;
    const double room = fmax(ems - text_width(size.text), 3);
    return compose("%s%s", (name ? fit_text(name, room) : class_name(all, which)).text, size.text);
}

void add_class_keys(legend *keys, const classes *all, bool shapes) {
    if (!all->title) return;
    const int64_t distinct = shapes ? STYLES : COLOURS;
    const int64_t listed = all->count < STYLES ? all->count : STYLES;
    double ems = 22, widest = 0, total = 0;
    for (int64_t at = 0; at < listed; at++) {
        const double width = text_width(key_text(all, at, ems).text);
        widest = fmax(widest, width);
        total += width;
    }
    if (!keys_fit(keys, listed, total)) ems = fmin(ems, set_columns(keys, widest));
    for (int64_t at = 0; at < listed; at++) {
        if (shapes)
            add_shape_key(keys, all->styles[at], key_text(all, at, ems).text);
        else
            add_box_key(keys, (ink){colour_of(all->styles[at]), 0, 1}, key_text(all, at, ems).text);
    }
    if (all->count > STYLES)
        (void)add_key(keys, compose("and %s more", grouped(all->count - STYLES).text).text);
    if (all->count > distinct)
        add_note(keys->fig, "%s repeat after %" PRId64 " classes.", shapes ? "Markers" : "Colours",
                 distinct);
}

phrase row_name(const input *source, int64_t row, double ems) {
    const char *const *names = nf_result_texts(source->loaded, "names", NULL);
    const char *const *labels = nf_result_texts(source->loaded, "labels", NULL);
    const phrase number = compose("#%" PRId64, row);
    const char *name = names ? names[row] : number.text;
    if (!labels) return fit_text(name, ems);
    const phrase label =
        compose(" (%s%s)", is_word(labels[row]) ? "" : "label ",
                fit_text(labels[row], fmax(ems - text_width(name), ems / 2) - 1).text);
    return compose("%s%s", fit_text(name, fmax(ems - text_width(label.text), 5)).text, label.text);
}

phrase file_name(const char *path) {
    const char *name = path;
    for (const char *at = path; *at; at++)
        if (at[0] == '/' && at[1] && at[1] != '/') name = at + 1;
    return brief(name);
}

phrase measure_name(const nf_measure *measure) {
    const bool is_dtw = measure->metric == NF_METRIC_DTW;
    const bool is_squared = measure->cost == NF_COST_SQUARED;
    phrase name = compose("%s%s%s",
                          is_dtw       ? "DTW"
                          : is_squared ? "Euclidean distance"
                                       : "No warping",
                          is_squared && measure->root ? "" : ", ",
                          !is_squared     ? cost_name(measure)
                          : measure->root ? ""
                                          : "squared");
    if (measure->metric > NF_METRIC_EUCLIDEAN) name = rule_name(measure);
    if (measure->metric == NF_METRIC_COSINE) name = compose("Cosine distance");
    if (measure->metric == NF_METRIC_DOT) name = compose("Minus the inner product");
    return compose("%s%s%s", name.text, warping_options(measure).text,
                   measure->normalize == NF_NORMALIZE_Z      ? ", z-normalised"
                   : measure->normalize == NF_NORMALIZE_MEAN ? ", means removed"
                                                             : "");
}
