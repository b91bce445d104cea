/* The nearfar command. Called by the name of a drop-in program, it is that program. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compat/compat.h"
#include "flags/help.h"

const command *const COMMANDS[] = {&DISTANCES_COMMAND,
                                   &NEIGHBORS_COMMAND,
                                   &PAIRS_COMMAND,
                                   &SAMPLE_COMMAND,
                                   &SEARCH_COMMAND,
                                   &MATRIX_PROFILE_COMMAND,
                                   &MOTIFS_COMMAND,
                                   &DISCORDS_COMMAND,
                                   &ALIGN_COMMAND,
                                   &DTW_COMMAND,
                                   &KMEANS_COMMAND,
                                   &ASSIGN_COMMAND,
                                   &KMEDOIDS_COMMAND,
                                   &SILHOUETTE_COMMAND,
                                   &PATHS_COMMAND,
                                   &PCA_COMMAND,
                                   &TRANSFORM_COMMAND,
                                   &EMBED_COMMAND,
                                   &BARCODES_COMMAND,
                                   &DEMUX_COMMAND,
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

static void run_command(session *job, const command *chosen, char **arguments) {
    for (const command *const *part = chosen->parts; arguments[1] && part && *part; part++) {
        if (strcmp(strchr((*part)->name, ' ') + 1, arguments[1]) != 0) continue;
        run_command(job, *part, arguments + 1);
        return;
    }
    parse_arguments(chosen, arguments, &job->given);
    if (job->given.help) {
        print_help(chosen);
        return;
    }
    open_session(job, chosen);
    chosen->run(job);
}

static void dispatch(session *job, char **arguments) {
    const char *name = arguments[0];
    if (!name) fail_usage("a command is missing; see nearfar --help");
    const command *chosen = find_command(name);
    if (chosen == &COMPAT_COMMAND)
        run_compat(job, arguments + 1);
    else if (chosen)
        run_command(job, chosen, arguments);
    else if (strcmp(name, "--version") == 0)
        printf("nearfar %s\n", nf_version());
    else if (strcmp(name, "--help") != 0 && strcmp(name, "-h") != 0 && strcmp(name, "help") != 0)
        fail_usage("there is no command '%s'; see nearfar --help", name);
    else if (find_command(arguments[1]))
        print_help(find_command(arguments[1]));
    else
        print_overview();
}

int main(int count, char **arguments) {
    static session job;
    if (count < 1) return MISUSED;
    reserve_standard_streams();
    handle_signals();
    (void)at_quick_exit(abandon_output);
    const char *slash = strrchr(arguments[0], '/');
    const drop_in *program = find_drop_in(slash ? slash + 1 : arguments[0]);
    if (program)
        run_drop_in(&job, program, arguments + 1);
    else
        dispatch(&job, arguments + 1);
    close_session(&job);
    settle_output();
}
