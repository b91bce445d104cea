/* One run of a command: its context, inputs, memory and output. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "flags/options.h"
#include "output/message.h"
#include "output/report.h"
#include "output/terminal.h"

typedef struct heading_list {
    const char *const *texts; /* NULL without a header */
    int64_t count;
    bool are_channels; /* or else a table's columns, or the samples of series that are rows */
} heading_list;

typedef struct input {
    const char *name; /* for messages */
    const char *path; /* to read, which may be that of a copy */
    nf_result *loaded;
    nf_collection series; /* of one series, only the values */
    heading_list columns; /* of the values' last axis */
    nf_message said;      /* the error or the warnings of the latest reading */
} input;

/* Start it zeroed. */
typedef struct session {
    settings given;
    bool is_drop_in;
    nf_context *context;
    input inputs[MOST_INPUTS];
    nf_result *result;  /* of the job, if it has one */
    nf_result *plotted; /* of a further call, for the plot alone */
    nf_result *kit, *pore_model;
    struct block *blocks;
    double job_started, job_seconds;
    char device_used[24];
    format form, model_form;
    sink out, model_out; /* the second is for --centers and --components */
    sink plot_out;
} session;

/* A context with the device and threads that were given. */
nf_context *create_context(const settings *given);

/* Creates the context, and checks the output paths. */
void open_session(session *job, const command *chosen);
void close_session(session *job);

void require_memory(const session *job, double bytes, const char *what);

/* Zeros, and a text as from printf, that last as long as the session. */
void *allocate(session *job, double count, size_t size, const char *what);
nf_array allocate_matrix(session *job, int32_t dtype, int64_t rows, int64_t columns,
                         const char *what);
char *keep_text(session *job, const char *form, ...) PRINTF(2);

void print_warnings(const char *lines);

/* Sets an input's name and path, and starts to watch it. */
input *name_input(session *job, int index);

/* What the latest reading said, with the input's name for the path of a copy. */
message spell_input(const input *source, bool flags);

/* Reading in two steps, so that the caller may try again. The first prints nothing. */
nf_status try_input(session *job, int index, const nf_load_options *options);
void accept_input(session *job, int index, nf_status status);

/* Reads one input, or all that were given, and tells what they held. The second also matches their
 * columns by name. */
void read_input(session *job, int index, const nf_load_options *options);
void read_inputs(session *job, nf_content content);

/* The place of `text` in the result's list of texts `name`; negative if it is not there. */
int64_t find_text(const nf_result *loaded, const char *name, const char *text);

/* The second input, or the first if there is only one. */
const input *last_input(const session *job);

/* The type of the distances. */
int32_t working_type(const session *job);

/* A limit on distances, rounded so that one which was printed reads back as itself. */
double as_printed(const session *job, double limit);

/* Reports a library call's warnings or error in the command's words, and notes time and device. */
void check_job(session *job, nf_status status);

static inline const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

/* Such as "on cpu in 0.25 s". */
typedef struct effort_text {
    char text[64];
} effort_text;
effort_text describe_effort(const session *job);

#endif
