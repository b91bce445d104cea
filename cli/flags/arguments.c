/* Parsing the command line by the option table. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "flags/options.h"
#include "output/terminal.h"

const option *find_option(const char *name, size_t length, unsigned groups) {
    for (const option *known = OPTIONS; known < OPTIONS + OPTION_COUNT; known++) {
        size_t at = 0;
        while (at < length && known->name[at] == (name[at] == '_' ? '-' : name[at])) at++;
        if (at == length && !known->name[at] && (known->group & groups)) return known;
    }
    return NULL;
}

static const option *find_letter(char letter, unsigned groups) {
    for (const option *known = OPTIONS; known < OPTIONS + OPTION_COUNT; known++)
        if (known->letter == letter && (known->group & groups)) return known;
    return NULL;
}

outcome parse_whole(const char *flag, const char *text, int64_t least, int64_t *value) {
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end != text && !*end && errno == 0 && *value >= least) return DONE;
    return fail(MISUSED, "%s must be a whole number of %" PRId64 " or more, not '%s'", flag, least,
                text);
}

outcome parse_real(const char *flag, const char *text, double *value) {
    char *end;
    *value = strtod(text, &end);
    if (end != text && !*end && isfinite(*value)) return DONE;
    return fail(MISUSED, "%s must be a finite number, not '%s'", flag, text);
}

static outcome parse_choice(const option *known, const char *flag, const char *text,
                            int32_t *value) {
    *value = known->number;
    for (const char *word = known->value; *word; ++*value) {
        const size_t length = strcspn(word, "|");
        if (strlen(text) == length && strncmp(word, text, length) == 0) return DONE;
        word += length + (word[length] == '|');
    }
    return fail(MISUSED, "%s must be %s, not '%s'", flag, known->value, text);
}

static outcome set_option(const option *known, const char *flag, const char *text,
                          settings *given) {
    void *field = (char *)given + known->offset;
    given->is_given[known - OPTIONS] = true;
    switch (known->kind) {
    case SWITCH: *(int32_t *)field = known->number; break;
    case CHOICE: return parse_choice(known, flag, text, field);
    case WHOLE: return parse_whole(flag, text, known->number, field);
    case REAL:
        TRY(parse_real(flag, text, field));
        if (known->number == 0 && *(double *)field < 0)
            return fail(MISUSED, "%s must not be negative, but is %s", flag, text);
        break;
    case TEXT:
    case PATH: *(const char **)field = text; break;
    }
    return DONE;
}

/* Other words may be values, such as -9999 or the mark --. */
static bool is_long_flag(const char *word) {
    return strncmp(word, "--", 2) == 0 && isalpha((unsigned char)word[2]);
}

/* Reads the option at `*next`, and moves on to its value if that stands apart. */
static outcome take_option(const command *chosen, char ***next, settings *given) {
    const char *argument = **next;
    const bool is_long = argument[1] == '-';
    const size_t length = is_long ? strcspn(argument, "=") : 2;
    const option *known = is_long ? find_option(argument + 2, length - 2, chosen->groups)
                                  : find_letter(argument[1], chosen->groups);
    if (!known || (!is_long && known->kind == SWITCH && argument[2]))
        return fail(MISUSED, "%s has no option %.*s; see nearfar %s --help", chosen->name,
                    (int)strcspn(argument, "="), argument, chosen->name);
    char flag[32];
    (void)snprintf(flag, sizeof flag, "%.*s", (int)length, argument);
    const char *text = argument[length] ? argument + length + (argument[length] == '=') : NULL;
    if (known->kind == SWITCH) {
        if (text) return fail(MISUSED, "%s takes no value", flag);
        return set_option(known, flag, "", given);
    }
    if (!text && (*next)[1] && !is_long_flag((*next)[1])) text = *++*next;
    if (!text || !*text) return fail(MISUSED, "%s needs a value: %s", flag, known->value);
    return set_option(known, flag, text, given);
}

static bool is_standard_input(const char *path) {
    return path && strcmp(path, "-") == 0;
}

bool was_given(const settings *given, size_t offset) {
    for (size_t at = 0; at < OPTION_COUNT; at++)
        if (given->is_given[at] && OPTIONS[at].offset == offset) return true;
    return false;
}

const char *init_file(const settings *given) {
    const bool named = strcmp(given->init, "k-means++") == 0 || strcmp(given->init, "random") == 0;
    return named ? NULL : given->init;
}

static outcome check_settings(const command *chosen, const settings *given) {
    if (given->input_count < chosen->least_inputs)
        return fail(MISUSED, "an input is missing; usage: nearfar %s %s", chosen->name,
                    chosen->operands);
    const int readers = is_standard_input(given->inputs[0]) + is_standard_input(given->inputs[1]) +
                        is_standard_input(given->reading.names) + is_standard_input(given->init);
    if (readers > 1) return fail(MISUSED, "standard input can be read only once");
    if (given->measure.open_ends && given->measure.radius != NF_NO_RADIUS)
        return fail(MISUSED, "--open-ends cannot be combined with --radius");
    const char *separator = given->reading.separator, *decimal = given->reading.decimal;
    if (separator && separator[1] && strcmp(separator, "tab") != 0 &&
        strcmp(separator, "\\t") != 0 && strcmp(separator, "blanks") != 0)
        return fail(MISUSED, "--separator must be one mark, tab or blanks, not '%s'", separator);
    if (decimal && strcmp(decimal, ".") != 0 && strcmp(decimal, ",") != 0)
        return fail(MISUSED, "--decimal must be . or , but is '%s'", decimal);
    return chosen->check ? chosen->check(given) : DONE;
}

outcome parse_arguments(const command *chosen, char **arguments, settings *given) {
    *given = DEFAULT_SETTINGS;
    bool options_ended = false;
    for (char **next = arguments; *next && !given->help; next++) {
        if (!options_ended && strcmp(*next, "--") == 0)
            options_ended = true;
        else if (!options_ended && (*next)[0] == '-' && (*next)[1])
            TRY(take_option(chosen, &next, given));
        else if (given->input_count < chosen->most_inputs)
            given->inputs[given->input_count++] = *next;
        else
            return fail(MISUSED, "'%s' is one input too many; usage: nearfar %s %s", *next,
                        chosen->name, chosen->operands);
    }
    return given->help ? DONE : check_settings(chosen, given);
}
