/* Runs each public call while its allocations and thread starts fail in turn, while it is cancelled
 * at each poll, from several threads at once, and in a forked child. */
#ifndef NF_TESTS_FAULTS_H
#define NF_TESTS_FAULTS_H

#include "core/context.h"
#include "nearfar/nearfar.h"

/* A call on small, fixed inputs. It sums its outputs into `digest`, and frees its results. */
typedef struct scenario {
    const char *name;
    nf_status (*run)(nf_context *context, int variant, double *digest);
    int variant;
} scenario;

/* Both end with a scenario that has no name. */
extern const scenario job_scenarios[], reading_scenarios[];

void make_job_inputs(void);

/* measures.c */
enum { MEDOIDS, SILHOUETTE, BEST_RADIUS, GIVEN_COSTS, LOCATED, SOFT_GRADIENT };
nf_status run_measures(nf_context *context, int variant, double *digest);

/* The files go in the working directory. */
void write_reading_inputs(void);
void remove_reading_inputs(void);

double digest_of(const nf_array *array);

/* Adds the named part of a result, and frees that. */
nf_status digest_result(nf_status status, nf_result *const *result, const char *name,
                        double *digest);

typedef enum fault {
    NO_FAULT,
    ONE_REQUEST,    /* for memory, on either device, or for a thread */
    LATER_REQUESTS, /* that one and all after it */
    CANCEL,
} fault;

/* Lets `passed` requests or polls go by, and then strikes. */
void arm(fault kind, int64_t passed);

/* Returns whether the fault struck. */
bool disarm(void);

/* Memory blocks, mappings, threads and open files. */
int64_t things_held(void);

/* Exposes a context's GPU memory and polls to the faults. */
void expose(nf_context *context);

#endif
