#include "compat/compat.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "output/places.h"

static const drop_in *const PROGRAMS[] = {&FPS_THRESHOLD, &DISTANCE_MATRIX,
                                          &DISTANCE_MATRIX_SIGROOT, &GPU_ED, &PCA_PROGRAM};

const drop_in *find_drop_in(const char *name) {
    for (size_t at = 0; at < COUNT_OF(PROGRAMS); at++)
        if (strcmp(PROGRAMS[at]->name, name) == 0) return PROGRAMS[at];
    return NULL;
}

static void print_usage(const drop_in *program) {
    printf("%s %s [--device DEVICE] [--threads N]\n", program->name, program->usage);
}

static bool asks_for_help(const char *argument) {
    return argument && (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0);
}

typedef struct flag_values {
    const char *own[MOST_FLAGS];
    const char *output, *device, *threads;
    const char *unknown, *bare; /* the first flag of each fault */
} flag_values;

static const char **value_of(const drop_in *program, const char *flag, flag_values *values) {
    if (strcmp(flag, "--device") == 0) return &values->device;
    if (strcmp(flag, "--threads") == 0) return &values->threads;
    if (program->by_position) return NULL;
    for (int at = 0; at < MOST_FLAGS && program->flags[at]; at++)
        if (strcmp(flag, program->flags[at]) == 0) return &values->own[at];
    return strcmp(flag, "-o") == 0 ? &values->output : NULL;
}

/* Reads on past a fault, since a stale output must go even then. */
static flag_values collect(const drop_in *program, char **arguments) {
    flag_values values = {.device = DEFAULT_SETTINGS.device};
    int operands = 0;
    for (char **next = arguments; *next; next++) {
        const char **value = value_of(program, *next, &values);
        if (!value && program->by_position && operands < MOST_FLAGS && strncmp(*next, "--", 2) != 0)
            values.own[operands++] = *next;
        else if (!value)
            values.unknown = values.unknown ? values.unknown : *next;
        else if (!next[1] || value_of(program, next[1], &values))
            values.bare = values.bare ? values.bare : *next;
        else
            *value = *++next;
    }
    return values;
}

/* Whether it is named like the numbered files of an input folder, and lies in one. */
static bool is_input(const drop_in *program, const flag_values *values, const char *path) {
    if (!path) return false;
    const char *number = strrchr(path, '_'), *slash = strrchr(path, '/');
    const size_t digits = number ? strspn(number + 1, "0123456789") : 0;
    if (digits == 0 || strcmp(number + 1 + digits, ".txt") != 0) return false;
    const char *name = slash ? slash + 1 : path, *root = "timeSeries";
    for (int at = 0; at < MOST_FLAGS && program->flags[at]; at++)
        if (strcmp(program->flags[at], "-sig_root") == 0) root = values->own[at];
    if (root && (name + strlen(root) != number || strncmp(name, root, strlen(root)) != 0))
        return false;
    for (int at = 0; at < program->folders; at++)
        if (!values->own[at] || lies_in(path, values->own[at])) return true;
    return false;
}

/* The calling scripts ignore the exit status and parse the output. So an earlier one goes first,
 * and no failure, not even a kill, leaves it to be taken for this run's. */
static void prepare_output(session *job, const drop_in *program, const flag_values *values) {
    sink_prepare(&job->out, values->output);
    const char *target = job->out.target;
    if (!*target) return;
    bool linked = false;
    for (int at = 0; at < program->folders; at++)
        linked |= values->own[at] && !lies_in(values->output, values->own[at]) &&
                  is_linked_from(target, values->own[at]);
    if (linked || is_input(program, values, target) || is_input(program, values, values->output))
        fail_usage("-o %s would overwrite an input", values->output);
    (void)unlink(target);
    sink_probe(&job->out);
}

static void check_flags(const drop_in *program, const flag_values *values) {
    const char *missing = values->output || program->by_position ? NULL : "-o";
    for (int at = MOST_FLAGS - 1; at >= 0; at--)
        if (program->flags[at] && !values->own[at]) missing = program->flags[at];
    if (values->unknown || values->bare || missing)
        fail_usage("%s %s; usage: %s %s",
                   values->unknown ? values->unknown
                   : values->bare  ? values->bare
                                   : missing,
                   values->unknown ? "is no flag"
                   : values->bare  ? "needs a value"
                                   : "is missing",
                   program->name, program->usage);
}

void run_drop_in(session *job, const drop_in *program, char **arguments) {
    if (asks_for_help(arguments[0])) {
        print_usage(program);
        return;
    }
    set_program_name(program->name);
    const flag_values values = collect(program, arguments);
    prepare_output(job, program, &values);
    check_flags(program, &values);

    settings *given = &job->given;
    *given = DEFAULT_SETTINGS;
    given->device = values.device;
    if (values.threads) given->threads = parse_whole("--threads", values.threads, 1);
    for (; given->input_count < program->folders; given->input_count++)
        given->inputs[given->input_count] = values.own[given->input_count];
    given->measure.cost = NF_COST_ABSOLUTE;
    job->is_drop_in = true;
    job->context = create_context(given);
    program->run(job, values.own);
}

void run_compat(session *job, char **arguments) {
    if (asks_for_help(arguments[0])) {
        printf("Usage: nearfar compat NAME FLAGS\n\n"
               "Stands in for one of these programs, as does a link to nearfar called NAME.\n\n");
        for (size_t at = 0; at < COUNT_OF(PROGRAMS); at++) print_usage(PROGRAMS[at]);
        return;
    }
    if (!arguments[0]) fail_usage("compat needs a name; see nearfar compat --help");
    const drop_in *program = find_drop_in(arguments[0]);
    if (!program) fail_usage("there is no drop-in '%s'; see nearfar compat --help", arguments[0]);
    run_drop_in(job, program, arguments + 1);
}

/* It parses its own arguments, so this only describes it. */
const command COMPAT_COMMAND = {
    .name = "compat",
    .operands = "NAME FLAGS",
    .choices = "FpsCudaDTWThreshold CalDTWDistMatrixMN CalDTWDistMatrixMNSigroot GPU-ED pca",
    .summary = "stand in for an older program",
    .details = "Stands in for an older program, as does a link to nearfar called NAME. nearfar "
               "compat --help lists them, with their flags.",
};
