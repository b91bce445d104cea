#include "json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char ESCAPES[] = "\"\\/bfnrt", ESCAPED[] = "\"\\/\b\f\n\r\t";
static const char AFTER_VALUE[] = ",]} \t\r\n";

const char *nf_json_skip_space(const char *at) {
    return at + strspn(at, " \t\r\n");
}

/* The four digits after \u; negative if they are not there. */
static long code_unit(const char *escape) {
    char digits[5] = "";
    if (strncmp(escape, "\\u", 2) != 0) return -1;
    (void)strncat(digits, escape + 2, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

static const char *string_end(const char *at) {
    if (*at != '"') return NULL;
    for (at++; *at != '"'; at += 1 + (*at == '\\'))
        if (!*at || (*at == '\\' && (!at[1] || (!strchr(ESCAPES, at[1]) && code_unit(at) < 0))))
            return NULL;
    return nf_json_skip_space(at + 1);
}

static const char *value_end(const char *at, int depth) { // NOLINT(misc-no-recursion)
    enum { DEEPEST = 32 };
    if (*at == '"') return string_end(at);
    if (*at != '[' && *at != '{') { /* a number or a word, checked when it is read */
        const size_t length = strcspn(at, ",:[]{}\" \t\r\n");
        return length > 0 ? nf_json_skip_space(at + length) : NULL;
    }
    const char close = *at == '[' ? ']' : '}';
    at = nf_json_skip_space(at + 1);
    for (bool more = *at != close; more;) {
        if (close == '}') {
            at = string_end(at);
            if (!at || *at != ':') return NULL;
            at = nf_json_skip_space(at + 1);
        }
        at = depth < DEEPEST ? value_end(at, depth + 1) : NULL;
        if (!at) return NULL;
        more = *at == ',';
        if (more) at = nf_json_skip_space(at + 1);
    }
    return *at == close ? nf_json_skip_space(at + 1) : NULL;
}

const char *nf_json_end(const char *value) {
    return value ? value_end(value, 0) : NULL;
}

const char *nf_json_first(const char *container) {
    if (!container || (*container != '[' && *container != '{')) return NULL;
    const char *first = nf_json_skip_space(container + 1);
    return *first == ']' || *first == '}' ? NULL : first;
}

const char *nf_json_value_of(const char *key) {
    const char *end = nf_json_end(key);
    return end && *end == ':' ? nf_json_skip_space(end + 1) : NULL;
}

const char *nf_json_next(const char *item) {
    const char *end = nf_json_end(item);
    if (end && *end == ':') end = nf_json_end(nf_json_skip_space(end + 1));
    return end && *end == ',' ? nf_json_skip_space(end + 1) : NULL;
}

const char *nf_json_member(const char *object, const char *key) {
    for (const char *item = nf_json_first(object); item; item = nf_json_next(item))
        if (nf_json_is(item, key)) return nf_json_value_of(item);
    return NULL;
}

int64_t nf_json_count(const char *list) {
    if (!list || *list != '[') return -1;
    int64_t count = 0;
    for (const char *item = nf_json_first(list); item; item = nf_json_next(item)) count++;
    return count;
}

bool nf_json_is(const char *value, const char *text) {
    const size_t length = strlen(text);
    return value && *value == '"' && strncmp(value + 1, text, length) == 0 &&
           value[length + 1] == '"';
}

bool nf_json_is_word(const char *value, const char *word) {
    return value && strncmp(value, word, strlen(word)) == 0 &&
           strchr(AFTER_VALUE, value[strlen(word)]);
}

double nf_json_number(const char *value) {
    if (!value) return NAN;
    char *end;
    const double number = strtod(value, &end);
    return end != value && strchr(AFTER_VALUE, *end) ? number : NAN;
}

static char *put_utf8(char *to, long code) {
    static const long leads[] = {0, 0xC0, 0xE0, 0xF0};
    int rest = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(leads[rest & 3] | code >> 6 * rest);
    while (rest-- > 0) *to++ = (char)(0x80 | (code >> 6 * rest & 0x3F));
    return to;
}

char *nf_json_copy_text(const char *value, char *to) {
    for (const char *at = value + 1; *at != '"';) {
        long code = code_unit(at);
        if (code >= 0) {
            at += 6;
            if (code >> 10 == 0x36 && code_unit(at) >> 10 == 0x37) { /* a surrogate pair */
                code = 0x10000 + ((code & 0x3FF) << 10 | (code_unit(at) & 0x3FF));
                at += 6;
            }
            to = put_utf8(to, code >> 11 == 0x1B ? 0xFFFD : code); /* half a pair is no character */
        } else if (*at == '\\') {
            *to++ = ESCAPED[strchr(ESCAPES, at[1]) - ESCAPES];
            at += 2;
        } else {
            *to++ = *at++;
        }
    }
    *to = '\0';
    return to + 1;
}
