/* What the commands for barcodes share. */
#ifndef CLI_COMMANDS_KITS_H
#define CLI_COMMANDS_KITS_H

#include "session.h"

extern const command DESIGN_COMMAND, CHECK_COMMAND, SIMULATE_COMMAND;

/* For a command's `check`. */
void require_pore_model(const settings *given);

/* A further output, which is checked against the inputs and the other outputs; NULL without a path.
 */
sink *claim_output(session *job, const char *flag, const char *path);

/* These last as long as the session. */
nf_kit read_kit(session *job, const char *path);
const nf_array *read_pore_model(session *job);

#endif
