#include "flags/help.h"

#include <inttypes.h>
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

/* Leaves `text` alone if the option has no default. */
static void describe_default(const option *known, char *text, size_t size) {
    const nf_option *row = known->row;
    const void *defaults = (const char *)&DEFAULT_SETTINGS + known->base;
    if (!nf_option_has_value(row, defaults)) return;
    const nf_option_value value = nf_option_get(row, defaults);
    if (!*known->value) {
        if (row->off.name && known->turns_off == !value.whole)
            (void)snprintf(text, size, " (default)");
    } else if (row->kind == NF_OPTION_REAL) {
        (void)snprintf(text, size, " (default: %g)", value.real);
    } else if (row->kind == NF_OPTION_TEXT || row->choices) {
        (void)snprintf(text, size, " (default: %s)",
                       row->choices ? row->choices[value.whole] : value.text);
    } else {
        (void)snprintf(text, size, " (default: %" PRId64 ")", value.whole);
    }
}

help_text spell_option(const option *known) {
    const bool is_long = known->name[1];
    char letter[] = {'-', known->letter, is_long ? ',' : '\0', ' ', '\0'};
    help_text spelt;
    (void)snprintf(spelt.text, sizeof spelt.text, "%s%s%s%s%s", known->letter ? letter : "",
                   is_long ? "--" : "", is_long ? known->name : "", *known->value ? " " : "",
                   known->value);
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
    if (group & (FOR_READING | FOR_GRAPH_READING | FOR_MATCHING)) return "Reading";
    return group & (FOR_OUTPUT | FOR_ALL | FOR_HELP) ? "General" : "Options";
}

void print_help(const command *chosen) {
    printf("Usage: nearfar %s%s%s [OPTIONS]\n\n", chosen->name, *chosen->operands ? " " : "",
           chosen->operands);
    print_wrapped(chosen->details, 0, 0);
    const char *title = "";
    for (const option *known = NULL; (known = next_option(chosen->groups, known));) {
        if (strcmp(title, title_of(known->group)) != 0) printf("\n%s:\n", title_of(known->group));
        title = title_of(known->group);
        int column = printf("  %-*s ", HELP_COLUMN - 3, spell_option(known).text);
        if (column > HELP_COLUMN) column = printf("\n%*s", HELP_COLUMN, "") - 1;
        print_wrapped(explain_option(known).text, column, HELP_COLUMN);
    }
}

void print_overview(void) {
    printf("nearfar finds what is near and what is far in data, exactly, on the CPU or GPU.\n\n"
           "Usage: nearfar COMMAND [OPTIONS]\n\n");
    for (const command *const *each = COMMANDS; *each; each++)
        printf("  %-16s%s\n", (*each)->name, (*each)->summary);
    printf("\n");
    print_wrapped(ABOUT_INPUTS, 0, 0);
    printf("\nExamples:\n%s\n"
           "nearfar COMMAND --help lists its options; nearfar --version gives the version.\n",
           EXAMPLES);
}
