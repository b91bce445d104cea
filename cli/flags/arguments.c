/* Parsing the command line with getopt_long. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "flags/options.h"
#include "output/terminal.h"

int64_t parse_whole(const char *flag, const char *text, int64_t least) {
    char *end;
    errno = 0;
    const int64_t value = strtoll(text, &end, 10);
    if (end != text && !*end && errno == 0 && value >= least) return value;
    fail_usage("%s must be a whole number of %" PRId64 " or more, not '%s'", flag, least, text);
}

static uint64_t parse_seed(const char *flag, const char *text) {
    char *end;
    errno = 0;
    const uint64_t seed = strtoull(text, &end, 10);
    if (!strchr(text, '-') && !*end && errno == 0) return seed;
    fail_usage("%s must be a whole number from 0 to 2^64 - 1, not '%s'", flag, text);
}

double parse_real(const char *flag, const char *text) {
    char *end;
    const double value = strtod(text, &end);
    if (end != text && !*end && isfinite(value)) return value;
    fail_usage("%s must be a finite number, not '%s'", flag, text);
}

/* Whether `text` is the word, alone or before one of the marks. */
static bool is_word(const char *text, const char *word, const char *marks) {
    return strncmp(text, word, strlen(word)) == 0 && strchr(marks, text[strlen(word)]);
}

static nf_option_value parse_value(const option *known, const char *flag, const char *text) {
    const nf_option *row = known->row;
    nf_option_value value = {0};
    char *end;
    switch (row->kind) {
    case NF_OPTION_SWITCH: value.whole = !known->turns_off; break;
    case NF_OPTION_TRISTATE: value.whole = known->turns_off ? NF_NO : NF_YES; break;
    case NF_OPTION_TEXT: value.text = text; break;
    case NF_OPTION_SEED: value.whole = (int64_t)parse_seed(flag, text); break;
    case NF_OPTION_WHOLE: value.whole = parse_whole(flag, text, (int64_t)row->range.least); break;
    case NF_OPTION_CHOICE:
        for (; row->choices[value.whole]; value.whole++)
            if (*row->choices[value.whole] &&
                is_word(text, row->choices[value.whole], row == nf_measure_table.rows ? ":" : ""))
                return value;
        fail_usage("%s must be %s, not '%s'%s%s", flag, known->value, text,
                   row->why_no_other ? ": " : "", row->why_no_other ? row->why_no_other : "");
    case NF_OPTION_REAL:
        value.real = strtod(text, &end);
        if (!row->range.text && *end)
            fail_usage("%s must be a number or inf, not '%s'", flag, text);
        if (row->range.text) value.real = parse_real(flag, text);
        if (!nf_option_allows(row, value))
            fail_usage("%s must be %s, not %s", flag, row->range.text, text);
    }
    return value;
}

/* As in msm:c=0.5, with commas between several. */
static void parse_parameters(const char *text, nf_measure *measure) {
    for (const char *item = strchr(text, ':'); item; item = strchr(item, ',')) {
        item++;
        const nf_option *row = nf_next_parameter(measure->metric, NULL);
        while (row && !is_word(item, row->name, "=")) row = nf_next_parameter(measure->metric, row);
        if (!row)
            fail_usage("the metric %s has no parameter '%.*s'", nf_metric_name(measure->metric),
                       (int)strcspn(item, "=,"), item);
        const char *number = item + strlen(row->name) + (item[strlen(row->name)] == '=');
        char *end;
        const nf_option_value value = {.real = strtod(number, &end)};
        if (end == number || !strchr(",", *end) || !nf_option_allows(row, value))
            fail_usage("%s in --metric %s must be %s", row->name, text, row->range.text);
        nf_option_set(row, measure, value);
    }
}

/* 7%, or auto. */
static bool take_radius(const command *chosen, const option *known, const char *text,
                        settings *given) {
    const nf_option *share = nf_percent_option(known->row);
    if (!share) return false;
    void *options = (char *)given + known->base;
    const void *defaults = (const char *)&DEFAULT_SETTINGS + known->base;
    nf_option_set(known->row, options, nf_option_get(known->row, defaults));
    nf_option_set(share, options, nf_option_get(share, defaults));
    given->chooses_radius = strcmp(text, "auto") == 0;
    if (given->chooses_radius && chosen != &NEIGHBORS_COMMAND)
        fail_usage("--radius auto is for nearfar neighbors, whose summary gives the radius");
    if (!strchr(text, '%')) return given->chooses_radius;
    char *end;
    const nf_option_value value = {.real = strtod(text, &end)};
    if (end == text || strcmp(end, "%") != 0 || !nf_option_allows(share, value))
        fail_usage("--radius must be %s, not '%s'", share->range.text, text);
    nf_option_set(share, options, value);
    return true;
}

/* 2-8. */
static bool take_range_of_k(const option *known, const char *text, settings *given) {
    if (known->base + known->row->offset != offsetof(settings, clusters)) return false;
    given->kmedoids.max_k = 0;
    if (!isdigit((unsigned char)text[0]) || !strchr(text, '-')) return false;
    char *end;
    given->clusters = strtoll(text, &end, 10);
    if (*end == '-') given->kmedoids.max_k = strtoll(end + 1, &end, 10);
    if (*end || given->clusters < 2 || given->kmedoids.max_k < given->clusters)
        fail_usage("a range of -k must rise from 2 or more, as 2-8 does, not '%s'", text);
    return true;
}

/* The values that a row's kind lacks. False for any other. */
static bool take_special(const command *chosen, const option *known, const char *text,
                         settings *given) {
    if (known->row == nf_measure_table.rows && strcmp(text, "precomputed") == 0 &&
        chosen->groups & (FOR_KMEDOIDS | FOR_SILHOUETTE)) {
        given->kmedoids.precomputed = given->silhouette.precomputed = 1;
        return true;
    }
    return take_radius(chosen, known, text, given) || take_range_of_k(known, text, given);
}

/* Other words may be values, such as -9999 or the mark --. */
static bool is_long_flag(const char *word) {
    return strncmp(word, "--", 2) == 0 && isalpha((unsigned char)word[2]);
}

/* Sets what getopt_long found in `word`. `code` is its answer. */
static void take_option(const command *chosen, const char *word, int code, const char *text,
                        settings *given) {
    const bool is_long = word[1] == '-';
    char flag[64];
    (void)snprintf(flag, sizeof flag, "%.*s", is_long ? (int)strcspn(word, "=") : 2, word);
    /* By the whole name, since getopt_long would take --missing for --missing-values. */
    const option *known =
        is_long ? find_option(chosen->groups, flag + 2, NULL) : next_option(chosen->groups, NULL);
    while (!is_long && known && known->letter != word[1])
        known = next_option(chosen->groups, known);
    if (!known || (!is_long && !*known->value && word[2]))
        fail_usage("%s has no option %.*s; see nearfar %s --help", chosen->name,
                   (int)strcspn(word, "="), word, chosen->name);
    if (code == '?') fail_usage("%s takes no value", flag);
    const bool is_attached = word[strlen(flag)];
    if (!is_long && word[2] == '=') text++;
    if (*known->value && (!*text || (!is_attached && is_long_flag(text))))
        fail_usage("%s needs a value: %s", flag, known->value);
    if (given->is_given[known->index] && strstr(known->value, "..."))
        fail_usage("%s is given twice; give it once, as %s", flag, known->value);
    for (; known; known = find_option(chosen->groups, known->name, known)) {
        given->is_given[known->index] = true;
        if (take_special(chosen, known, text, given)) continue;
        nf_option_set(known->row, (char *)given + known->base, parse_value(known, flag, text));
        if (known->row == nf_measure_table.rows) parse_parameters(text, &given->measure);
    }
}

static void take_input(const command *chosen, const char *word, settings *given) {
    if (chosen->most_inputs == MANY_INPUTS) {
        const char **run = reallocarray(given->run, (size_t)given->run_count + 1, sizeof *run);
        if (!run) fail("out of memory");
        run[given->run_count++] = word;
        given->run = run;
        return;
    }
    if (given->input_count == chosen->most_inputs)
        fail_usage("'%s' is one input too many; usage: nearfar %s %s", word, chosen->name,
                   chosen->operands);
    given->inputs[given->input_count++] = word;
}

static bool is_standard_input(const char *path) {
    return path && strcmp(path, "-") == 0;
}

const char *init_file(const settings *given) {
    const bool named = strcmp(given->init, "k-means++") == 0 || strcmp(given->init, "random") == 0;
    return named ? NULL : given->init;
}

static void check_settings(const command *chosen, const settings *given) {
    if (given->input_count + given->run_count < chosen->least_inputs)
        fail_usage("an input is missing; usage: nearfar %s %s", chosen->name, chosen->operands);
    const int readers = is_standard_input(given->inputs[0]) + is_standard_input(given->inputs[1]) +
                        is_standard_input(given->reading.names) + is_standard_input(given->init);
    if (readers > 1) fail_usage("standard input can be read only once");
    if (chosen->check) chosen->check(given);
}

void parse_arguments(const command *chosen, char **arguments, settings *given) {
    enum { INPUT = 1 };
    struct option longs[2 * MOST_OPTIONS + 1] = {0}, *last = longs;
    char letters[2 * MOST_OPTIONS + 3] = "-:"; /* inputs come in order, and errors are ours */
    char *letter = letters + 2;
    for (const option *known = NULL; (known = next_option(chosen->groups, known));) {
        const int takes = *known->value ? required_argument : no_argument;
        *last++ = (struct option){known->name, takes, NULL, 0};
        *last++ = (struct option){known->turns_off ? known->row->off.name : known->row->name, takes,
                                  NULL, 0};
        if (known->letter) *letter++ = known->letter;
        if (known->letter && takes) *letter++ = ':';
    }
    *given = DEFAULT_SETTINGS;
    int count = 0;
    while (arguments[count]) count++;
    while (!given->help) {
        const char *word = arguments[optind];
        const int code = getopt_long(count, arguments, letters, longs, NULL);
        if (code == -1) break;
        if (code == INPUT)
            take_input(chosen, word, given);
        else
            take_option(chosen, word, code, optarg ? optarg : "", given);
    }
    if (given->help) return;
    for (int at = optind; at < count; at++) take_input(chosen, arguments[at], given);
    check_settings(chosen, given);
}
