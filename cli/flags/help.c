#include "flags/help.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 30, LINE_WIDTH = 80 };

const char ABOUT_INPUTS[] =
    "An input is a .npy file, delimited text, a UCR .ts file, a folder with one series a file, or "
    "- for standard input. A graph is an edge list, a square matrix, Matrix Market or DIMACS. "
    "Files may be gzipped.";

const char EXAMPLES[] =
    "  nearfar embed recordings.ts --clusters 5 --plot map.svg\n"
    "  nearfar distances series.csv --normalize z --radius 10 -o matrix.npy\n"
    "  nearfar neighbors GunPoint_TEST.ts GunPoint_TRAIN.ts\n"
    "  nearfar sample signals.npy --threshold 20 --names names.txt\n"
    "  nearfar search heartbeat.txt recording.csv -k 10\n"
    "  nearfar kmeans penguins.csv -k 3 --scale --drop-missing --centers centers.csv\n"
    "  nearfar paths flights.csv --unweighted --from ABE --to LAX\n"
    "  nearfar pca digits.csv --label-column -1 --retain 0.9 -o scores.csv\n";

const option *next_option(const command *chosen, const option *known) {
    for (known = known ? known + 1 : OPTIONS; known < OPTIONS + OPTION_COUNT; known++)
        if (known->group & chosen->groups) return known;
    return NULL;
}

/* Prints from `column` on, and wraps to `indent`. */
static void print_wrapped(const char *text, int column, int indent) {
    for (bool first = true; *text; first = false) {
        const int length = (int)strcspn(text, " ");
        if (!first && column + 1 + length > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        else if (!first)
            column += printf(" ");
        column += printf("%.*s", length, text);
        text += length + (text[length] == ' ');
    }
    printf("\n");
}

/* Leaves `text` alone where leaving the option out means none of its values. */
static void describe_default(const option *known, char *text, size_t size) {
    const void *field = (const char *)&DEFAULT_SETTINGS + known->offset;
    if (known->kind == SWITCH && *(const int32_t *)field == known->number) {
        (void)snprintf(text, size, " (default)");
    } else if (known->kind == CHOICE && known->value && *(const int32_t *)field >= known->number) {
        const char *word = known->value;
        for (int32_t at = known->number; at < *(const int32_t *)field; at++)
            word += strcspn(word, "|") + 1;
        (void)snprintf(text, size, " (default: %.*s)", (int)strcspn(word, "|"), word);
    } else if (known->kind == WHOLE && *(const int64_t *)field >= known->number) {
        (void)snprintf(text, size, " (default: %" PRId64 ")", *(const int64_t *)field);
    } else if (known->kind == REAL && !isnan(*(const double *)field)) {
        (void)snprintf(text, size, " (default: %g)", *(const double *)field);
    } else if (known->kind == TEXT && *(const char *const *)field) {
        (void)snprintf(text, size, " (default: %s)", *(const char *const *)field);
    }
}

help_text spell_option(const option *known) {
    const bool is_long = known->name[1];
    char letter[] = {'-', known->letter, is_long ? ',' : '\0', ' ', '\0'};
    help_text spelt;
    (void)snprintf(spelt.text, sizeof spelt.text, "%s%s%s%s%s", known->letter ? letter : "",
                   is_long ? "--" : "", is_long ? known->name : "", known->value ? " " : "",
                   known->value ? known->value : "");
    return spelt;
}

help_text explain_option(const option *known) {
    char otherwise[64] = "";
    describe_default(known, otherwise, sizeof otherwise);
    help_text explained;
    (void)snprintf(explained.text, sizeof explained.text, "%s%s", known->help, otherwise);
    return explained;
}

static const char *title_of(unsigned group) {
    if (group & FOR_MEASURE) return "Measure";
    if (group & (ANY_READING | FOR_MATCHING)) return "Reading";
    return group & (FOR_OUTPUT | FOR_ALL | FOR_HELP) ? "General" : "Options";
}

void print_help(const command *chosen) {
    printf("Usage: nearfar %s%s%s [OPTIONS]\n\n", chosen->name, *chosen->operands ? " " : "",
           chosen->operands);
    print_wrapped(chosen->details, 0, 0);
    const char *title = "";
    for (const option *known = next_option(chosen, NULL); known;
         known = next_option(chosen, known)) {
        if (strcmp(title, title_of(known->group)) != 0) printf("\n%s:\n", title_of(known->group));
        title = title_of(known->group);
        const int column = printf("  %-*s ", HELP_COLUMN - 3, spell_option(known).text);
        print_wrapped(explain_option(known).text, column, HELP_COLUMN);
    }
}

void print_overview(void) {
    printf("nearfar finds what is near and what is far in data, exactly, on the CPU or GPU.\n\n"
           "Usage: nearfar COMMAND [OPTIONS]\n\n");
    for (const command *const *each = COMMANDS; *each; each++)
        printf("  %-12s%s\n", (*each)->name, (*each)->summary);
    printf("\n");
    print_wrapped(ABOUT_INPUTS, 0, 0);
    printf("\nExamples:\n%s\n"
           "nearfar COMMAND --help lists its options; nearfar --version gives the version.\n",
           EXAMPLES);
}
