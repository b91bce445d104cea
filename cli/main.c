/* The nearfar command. Called by the name of a drop-in program, it is that program. */
#include <stdio.h>
#include <string.h>

#include "compat/compat.h"
#include "flags/help.h"

const command *const COMMANDS[] = {&DISTANCES_COMMAND,
                                   &NEIGHBORS_COMMAND,
                                   &SAMPLE_COMMAND,
                                   &SEARCH_COMMAND,
                                   &ALIGN_COMMAND,
                                   &DTW_COMMAND,
                                   &KMEANS_COMMAND,
                                   &ASSIGN_COMMAND,
                                   &PATHS_COMMAND,
                                   &PCA_COMMAND,
                                   &TRANSFORM_COMMAND,
                                   &EMBED_COMMAND,
                                   &INFO_COMMAND,
                                   &COMPAT_COMMAND,
                                   &MANUAL_COMMAND,
                                   &COMPLETION_COMMAND,
                                   NULL};

static const command *find_command(const char *name) {
    for (const command *const *each = COMMANDS; name && *each; each++)
        if (strcmp((*each)->name, name) == 0) return *each;
    return NULL;
}

static outcome run_command(session *job, const command *chosen, char **arguments) {
    TRY(parse_arguments(chosen, arguments, &job->given));
    if (job->given.help) {
        print_help(chosen);
        return DONE;
    }
    TRY(open_session(job, chosen));
    return chosen->run(job);
}

static outcome dispatch(session *job, char **arguments) {
    const char *name = arguments[0];
    if (!name) return fail(MISUSED, "a command is missing; see nearfar --help");
    const command *chosen = find_command(name);
    if (chosen == &COMPAT_COMMAND) return run_compat(job, arguments + 1);
    if (chosen) return run_command(job, chosen, arguments);
    if (strcmp(name, "--version") == 0) {
        printf("nearfar %s\n", nf_version());
        return DONE;
    }
    if (strcmp(name, "--help") != 0 && strcmp(name, "-h") != 0 && strcmp(name, "help") != 0)
        return fail(MISUSED, "there is no command '%s'; see nearfar --help", name);
    chosen = find_command(arguments[1]);
    if (chosen)
        print_help(chosen);
    else
        print_overview();
    return DONE;
}

int main(int count, char **arguments) {
    static session job;
    if (count < 1) return MISUSED;
    reserve_standard_streams();
    handle_signals();
    const char *slash = strrchr(arguments[0], '/');
    const drop_in *program = find_drop_in(slash ? slash + 1 : arguments[0]);
    const outcome status =
        program ? run_drop_in(&job, program, arguments + 1) : dispatch(&job, arguments + 1);
    close_session(&job);
    return (int)settle_output(status);
}
