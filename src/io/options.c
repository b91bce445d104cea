/* Checking the options of nf_load and nf_stream_open. */
#include "io/formats/formats.h"

nf_status nf_read_load_options(nf_context *context, const nf_load_options *given,
                               nf_load_options *options) {
    *options = (nf_load_options)NF_LOAD_OPTIONS_INIT;
    NF_TRY(nf_read_options(context, "options", given, NF_SIZE_THROUGH(nf_load_options, kind),
                           options));
    const struct {
        const char *name;
        int64_t value, most;
    } ranges[] = {{"dtype", options->dtype, NF_FLOAT64},
                  {"header", options->header, NF_HEADER_NO},
                  {"layout", options->layout, NF_LAYOUT_LONG},
                  {"content", options->content, NF_CONTENT_GRAPH},
                  {"kind", options->kind, NF_KIND_SHAPED},
                  {"channels_first", options->channels_first, NF_NO},
                  {"directed", options->directed, NF_NO},
                  {"reserved", options->reserved | options->reserved2, 0}};
    for (size_t at = 0; at < NF_COUNT_OF(ranges); at++)
        if (ranges[at].value < 0 || ranges[at].value > ranges[at].most)
            return nf_fail(context, NF_ERROR_VALUE, "`%s` has an unknown value", ranges[at].name);
    if (options->comment &&
        (!*options->comment || strlen(options->comment) >= sizeof(nf_comments){0}.mark))
        return nf_fail(context, NF_ERROR_VALUE,
                       "`comment` must be none, or a mark of 1 to 6 bytes");
    if (options->directed != NF_UNSET && options->content != NF_CONTENT_GRAPH)
        return nf_fail(context, NF_ERROR_VALUE, "`directed` applies to a graph");
    if (options->decimal && strcmp(options->decimal, ".") != 0 &&
        strcmp(options->decimal, ",") != 0)
        return nf_fail(context, NF_ERROR_VALUE, "`decimal` must be . or ,");
    if (nf_names_column(options->weight_column) && options->content < NF_CONTENT_TABLE)
        return nf_fail(context, NF_ERROR_VALUE, "`weight_column` applies to a table or a graph");
    const bool of_table = options->kind == NF_KIND_SHAPED;
    if (options->kind != NF_KIND_GUESS &&
        options->content != (of_table ? NF_CONTENT_TABLE : NF_CONTENT_GRAPH))
        return nf_fail(context, NF_ERROR_VALUE, "that `kind` applies to a %s",
                       of_table ? "table" : "graph");
    return NF_OK;
}
