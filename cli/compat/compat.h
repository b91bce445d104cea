/* The drop-in programs, which keep the flags and files of the programs that they replace. */
#ifndef CLI_COMPAT_H
#define CLI_COMPAT_H

#include "session.h"

enum { MOST_FLAGS = 4 };

typedef struct drop_in {
    const char *name;
    const char *usage;
    /* All are required, as is -o. The first `folders` of them name the input folders. */
    const char *flags[MOST_FLAGS];
    int folders;
    bool by_position; /* `flags` name operands, and there is no -o */
    /* `values` go with `flags`. The session has its context, inputs' paths and sink. */
    void (*run)(session *job, const char *const *values);
} drop_in;

extern const drop_in FPS_THRESHOLD, DISTANCE_MATRIX, DISTANCE_MATRIX_SIGROOT, GPU_ED, PCA_PROGRAM;

const drop_in *find_drop_in(const char *name);

/* `arguments` end with NULL. */
void run_drop_in(session *job, const drop_in *program, char **arguments);

/* nearfar compat NAME ... */
void run_compat(session *job, char **arguments);

#endif
