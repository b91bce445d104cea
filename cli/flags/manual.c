/* nearfar manual: the man page, from the tables. */
#include <stdio.h>

#include "flags/help.h"

/* Starts with a mark of no width, so that the text is never taken for a request. */
static void print_roff(const char *before, const char *text, const char *after) {
    printf("%s\\&", before);
    for (; *text; text++) printf(*text == '-' ? "\\%c" : *text == '\\' ? "\\e" : "%c", *text);
    printf("%s", after);
}

static void print_option(const option *known) {
    print_roff(".TP\n\\fB", spell_option(known).text, "\\fR\n");
    print_roff("", explain_option(known).text, "\n");
}

static void print_command(const command *each) {
    print_roff(".SS nearfar ", each->name, *each->operands ? " " : "");
    print_roff("", each->operands, "\n");
    print_roff("", each->details, "\n");
    const unsigned own = each->groups & ~(unsigned)SHARED_GROUPS;
    for (const option *known = NULL; (known = next_option(own, known));) print_option(known);
}

static void print_shared(const char *title, unsigned group) {
    printf(".SH %s OPTIONS\nFor", title);
    const char *mark = " ";
    for (const command *const *each = COMMANDS; *each; each++) {
        if (!((*each)->groups & group)) continue;
        printf("%s\\fB%s\\fR", mark, (*each)->name);
        mark = ", ";
    }
    printf(".\n");
    for (const option *known = NULL; (known = next_option(group, known));) print_option(known);
}

static void run(struct session *job) {
    (void)job;
    printf(".TH NEARFAR 1 \"\" \"nearfar %s\"\n.nh\n.ad l\n.SH NAME\n"
           "nearfar \\- find what is near and what is far in data, exactly, on the CPU or GPU\n"
           ".SH SYNOPSIS\n.B nearfar\n.I COMMAND\n.RI [ OPTIONS ]\n",
           nf_version());
    print_roff(".SH DESCRIPTION\n", ABOUT_INPUTS, "\n");
    printf(".PP\nResults go to standard output, and a summary to standard error. Indices count "
           "from 0.\n.SH COMMANDS\n");
    for (const command *const *each = COMMANDS; *each; each++) print_command(*each);
    print_shared("MEASURE", FOR_MEASURE);
    print_shared("READING", FOR_READING);
    print_shared("OUTPUT", FOR_OUTPUT);
    print_shared("GENERAL", FOR_ALL);
    printf(".SH ENVIRONMENT\n"
           ".TP\n.B NEARFAR_ISA\ncaps the instruction set: baseline, avx2, avx512 or neon\n"
           ".TP\n.BR NEARFAR_LAPACK \", \" NEARFAR_CUSOLVER\nthe absolute path of that library\n"
           ".TP\n.B OMP_NUM_THREADS\ncaps the default number of threads\n"
           ".SH EXIT STATUS\n0 when done, 1 for a failure or no route, 2 for wrong usage, and 130 "
           "after Ctrl\\-C.\n");
    print_roff(".SH EXAMPLES\n.nf\n", EXAMPLES, ".fi\n");
}

const command MANUAL_COMMAND = {
    .name = "manual",
    .operands = "",
    .groups = FOR_HELP,
    .summary = "the man page",
    .details = "Writes the man page. Read it with: nearfar manual | man -l -",
    .run = run,
};
