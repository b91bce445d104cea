#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/context.h"

enum { OPEN = '\021', CLOSE = '\022' }; /* the marks of NF_NAME */

static size_t name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') length++;
    return length;
}

static nf_mention *add_mention(nf_message *to, size_t start, size_t end, const char *name) {
    if (to->mention_count == NF_MOST_MENTIONS || end >= sizeof to->text) return NULL;
    nf_mention *mention = &to->mentions[to->mention_count++];
    *mention = (nf_mention){.start = (int)start, .end = (int)end};
    (void)snprintf(mention->name, sizeof mention->name, "%.*s", (int)name_length(name), name);
    return mention;
}

/* Notes the `name` or `name=value` at `text`, if it is one, and returns its length or 1. */
static size_t add_quoted(nf_message *to, size_t start, const char *text) {
    const char *value = text + 1 + name_length(text + 1), *close = strchr(value, '`');
    if (value == text + 1 || !close || (value != close && *value != '=')) return 1;
    const size_t length = (size_t)(close + 1 - text);
    nf_mention *mention = add_mention(to, start, start + length, text + 1);
    if (!mention) return length;
    mention->is_quoted = true;
    value += value != close;
    const int quotes = *value == '"' && close - value >= 2;
    (void)snprintf(mention->value, sizeof mention->value, "%.*s", (int)(close - value) - 2 * quotes,
                   value + quotes);
    return length;
}

/* Adds a line without the marks of NF_NAME, and notes what it mentions. */
static void add_line(nf_message *to, const char *format, va_list arguments) {
    /* Braces count only in the format, since the arguments may hold users' text. */
    char marked[NF_MESSAGE_SIZE], line[NF_MESSAGE_SIZE];
    (void)snprintf(marked, sizeof marked, "%s", format);
    for (char *open = marked; (open = strchr(open, '{')); open++) {
        char *close = open + 1 + name_length(open + 1);
        if (*close != '}' || close == open + 1) continue;
        *open = OPEN;
        *close = CLOSE;
    }
    (void)vsnprintf(line, sizeof line, marked, arguments);
    size_t used = strlen(to->text);
    if (used > 0 && used + 2 < sizeof to->text) to->text[used++] = '\n';
    for (const char *at = line; *at && used + 1 < sizeof to->text;) {
        const bool is_marked = *at == OPEN && at[1 + name_length(at + 1)] == CLOSE;
        at += is_marked;
        size_t length = *at == '`' ? add_quoted(to, used, at) : name_length(at);
        if (is_marked) (void)add_mention(to, used, used + length, at);
        length += length == 0 && !is_marked;
        (void)snprintf(to->text + used, sizeof to->text - used, "%.*s", (int)length, at);
        used += length;
        at += length + is_marked;
    }
}

void nf_record_failure(nf_context *context, nf_status status, const char *format, ...) {
    int none = NF_OK;
    if (!__atomic_compare_exchange_n(&context->failure, &none, (int)status, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE))
        return;
    va_list arguments;
    va_start(arguments, format);
    add_line(&context->error, format, arguments);
    va_end(arguments);
}

void nf_extend_error(nf_context *context, const char *format, ...) {
    const size_t used = strlen(context->error.text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context->error.text + used, sizeof context->error.text - used, format,
                    arguments);
    va_end(arguments);
}

void nf_warn(nf_context *context, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_line(&context->warning, format, arguments);
    va_end(arguments);
}
