#include "commands/classes.h"

#include <inttypes.h>
#include <string.h>

#include "input/headings.h"

nf_array classes_of(session *job, const input *source) {
    int64_t count;
    const char *const *labels = nf_result_texts(source->loaded, "labels", &count);
    if (!labels) return (nf_array){0};
    const placed_heading *sorted = sort_headings(job, (heading_list){labels, count, false});
    int64_t *classes = allocate(job, (double)count, sizeof *classes, "the labels");
    for (int64_t at = 1; at < count; at++)
        classes[sorted[at].place] =
            classes[sorted[at - 1].place] + (strcmp(sorted[at].text, sorted[at - 1].text) != 0);
    return nf_array_1d(classes, NF_INT64, count);
}

const int64_t *count_votes(session *job, const nf_array *indices) {
    const nf_array known = classes_of(job, last_input(job));
    if (!known.data) return NULL;
    const int64_t *classes = known.data, k = indices->shape[1];
    int64_t *votes = allocate(job, (double)known.shape[0], sizeof *votes, "the votes");
    int64_t *winners = allocate(job, (double)indices->shape[0], sizeof *winners, "the votes");
    for (int64_t row = 0; row < indices->shape[0]; row++) {
        const int64_t *near = (const int64_t *)indices->data + row * k;
        for (int64_t rank = 0; rank < k; rank++) votes[classes[near[rank]]]++;
        winners[row] = near[0];
        for (int64_t rank = 1; rank < k; rank++)
            if (votes[classes[near[rank]]] > votes[classes[winners[row]]])
                winners[row] = near[rank];
        for (int64_t rank = 0; rank < k; rank++) votes[classes[near[rank]]] = 0;
    }
    return winners;
}

void choose_radius(session *job) {
    const input *known = last_input(job);
    const nf_array classes = classes_of(job, known);
    if (!classes.data)
        fail("--radius auto needs labels, and %s has none; name their column with --label-column",
             known->name);
    const nf_status status =
        nf_best_radius(job->context, &known->series, &classes, &job->given.measure, &job->result);
    if (status != NF_OK)
        fail("%s",
             spell_job(nf_context_message(job->context, status), known->name, known->name).text);
    const int64_t radius = *(const int64_t *)nf_result_array(job->result, "radius")->data;
    const int64_t *errors = nf_result_array(job->result, "errors")->data;
    job->given.measure.radius = radius;
    tell("radius %" PRId64 " has the fewest errors in %s, leaving one out: %" PRId64 " of %" PRId64,
         radius, known->name, errors[radius], classes.shape[0]);
}
