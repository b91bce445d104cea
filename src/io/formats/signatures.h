/* Telling a file's format by its content. */
#ifndef NF_IO_FORMATS_SIGNATURES_H
#define NF_IO_FORMATS_SIGNATURES_H

#include "io/source.h"

typedef enum nf_format {
    NF_FORMAT_DELIMITED, /* any text that is nothing else */
    NF_FORMAT_NPY,
    NF_FORMAT_TS,
    NF_FORMAT_ARFF,
    NF_FORMAT_MARKET, /* this and the rest hold graphs */
    NF_FORMAT_DIMACS,
    NF_FORMAT_NETWORKX
} nf_format;

/* Such as "a .ts file". */
const char *nf_format_name(nf_format format);

/* The first step, by the head. It tells .npy from text, which it brings to UTF-8, and refuses other
 * binary files: unknown ones with NF_ERROR_TYPE if they `may_be_raw` numbers. */
nf_status nf_identify_source(nf_context *context, nf_infile *source, const nf_load_options *options,
                             bool may_be_raw, nf_format *format);

/* The second, for text. It leaves out the skipped lines, and refuses foreign formats. */
nf_status nf_identify_text(nf_context *context, nf_input *input, bool is_whole,
                           const nf_load_options *options, nf_format *format);

/* The formats that no fixed start tells. */
bool nf_is_npy(const nf_input *input);
bool nf_is_ts(const nf_input *input);
bool nf_is_arff(const nf_input *input);
bool nf_is_market(const nf_input *input);
bool nf_is_dimacs(const nf_input *input);
bool nf_is_networkx(const nf_input *input);

enum { NF_DOS_END_MARK = 26 };

#endif
