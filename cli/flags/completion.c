/* nearfar completion: scripts for bash, zsh and fish, from the tables. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "flags/help.h"
#include "session.h"

/* Of a value such as "tab|blanks|MARK", the words that stand for themselves. */
static void print_words(const char *value) {
    const char *mark = "";
    while (*value) {
        const size_t length = strcspn(value, "|");
        if (!isupper((unsigned char)*value)) {
            printf("%s%.*s", mark, (int)strcspn(value, "|["), value);
            mark = " ";
        }
        value += length + (value[length] == '|');
    }
}

static bool takes_file(const option *known) {
    return strstr(known->value, "FILE") != NULL;
}

/* Between single quotes. */
static void print_quoted(const char *text, const char *escaped) {
    for (; *text; text++)
        printf(*text == '\'' ? "'\\''" : strchr(escaped, *text) ? "\\%c" : "%c", *text);
}

static void print_flags(const option *known, const char *between) {
    if (known->letter) printf("-%c%s", known->letter, known->name[1] ? between : "");
    if (known->name[1]) printf("--%s", known->name);
}

static void print_bash_command(const command *each) {
    printf("    %s)\n        flags='", each->name);
    for (const option *known = NULL; (known = next_option(each->groups, known));) {
        print_flags(known, " ");
        printf(" ");
    }
    printf("'\n        case $before in\n");
    for (const option *known = NULL; (known = next_option(each->groups, known));) {
        if (!*known->value) continue;
        printf("        ");
        print_flags(known, " | ");
        printf(") words='");
        print_words(known->value);
        printf("'%s ;;\n", takes_file(known) ? "" : " files=");
    }
    if (each->choices) printf("        %s) words='%s' files= ;;\n", each->name, each->choices);
    printf("        esac ;;\n");
}

static void print_bash(void) {
    printf("_nearfar() {\n"
           "    local word=$2 before=$3 flags='--help --version' words= files=yes\n"
           "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
           "    [[ ${COMP_WORDS[COMP_CWORD]} == = ]] && word=\n"
           "    ((COMP_CWORD == 1)) && files= words='");
    for (const command *const *each = COMMANDS; *each; each++) printf("%s ", (*each)->name);
    printf("'\n    case ${COMP_WORDS[1]} in\n");
    for (const command *const *each = COMMANDS; *each; each++) print_bash_command(*each);
    printf("    esac\n"
           "    [[ $word == -* ]] && words=$flags files=\n"
           "    mapfile -t COMPREPLY < <(\n"
           "        compgen -W \"$words\" -- \"$word\"\n"
           "        [[ $files ]] && compgen -f -- \"$word\"\n"
           "    )\n"
           "}\n"
           "complete -o filenames -F _nearfar nearfar\n");
}

static void print_zsh_option(const option *known, const char *flag) {
    printf(" \\\n        '%s[", flag);
    print_quoted(known->help, "[]:");
    printf("]");
    if (*known->value) {
        printf(":");
        print_quoted(known->value, ":");
        printf(takes_file(known) ? ":{_files; compadd -- " : ":(");
        print_words(known->value);
        printf(takes_file(known) ? "}" : ")");
    }
    printf("'");
}

static void print_zsh_command(const command *each) {
    printf("    %s) _arguments -S", each->name);
    for (const option *known = NULL; (known = next_option(each->groups, known));) {
        char flag[64];
        (void)snprintf(flag, sizeof flag, "-%c%s", known->letter, *known->value ? "+" : "");
        if (known->letter) print_zsh_option(known, flag);
        (void)snprintf(flag, sizeof flag, "--%s%s", known->name, *known->value ? "=" : "");
        if (known->name[1]) print_zsh_option(known, flag);
    }
    if (each->choices) printf(" '1:name:(%s)'", each->choices);
    printf(" '*:input:_files' ;;\n");
}

static void print_zsh(void) {
    printf("#compdef nearfar\n_nearfar() {\n    local -a names=(\n");
    for (const command *const *each = COMMANDS; *each; each++) {
        printf("        '%s:", (*each)->name);
        print_quoted((*each)->summary, "");
        printf("'\n");
    }
    printf("    )\n"
           "    ((CURRENT == 2)) && { _describe command names; return; }\n"
           "    shift words\n"
           "    ((CURRENT--))\n"
           "    case $words[1] in\n");
    for (const command *const *each = COMMANDS; *each; each++) print_zsh_command(*each);
    printf(
        "    esac\n}\n"
        "if [[ $funcstack[1] == _nearfar ]]; then _nearfar; else compdef _nearfar nearfar; fi\n");
}

static void print_fish_command(const command *each) {
    static const char after[] = "complete -c nearfar -n '__fish_seen_subcommand_from";
    printf("complete -c nearfar -n __fish_use_subcommand -f -a %s -d '", each->name);
    print_quoted(each->summary, "");
    printf("'\n");
    if (each->choices) printf("%s %s' -a '%s'\n", after, each->name, each->choices);
    for (const option *known = NULL; (known = next_option(each->groups, known));) {
        printf("%s %s'", after, each->name);
        if (known->letter) printf(" -s %c", known->letter);
        if (known->name[1]) printf(" -l %s", known->name);
        if (*known->value) {
            printf(" %s -a '", takes_file(known) ? "-r" : "-x");
            print_words(known->value);
            printf("'");
        }
        printf(" -d '");
        print_quoted(known->help, "");
        printf("'\n");
    }
}

static void run(session *job) {
    const char *shell = job->given.inputs[0];
    if (strcmp(shell, "bash") == 0)
        print_bash();
    else if (strcmp(shell, "zsh") == 0)
        print_zsh();
    else if (strcmp(shell, "fish") == 0)
        for (const command *const *each = COMMANDS; *each; each++) print_fish_command(*each);
    else
        fail_usage("the shell must be bash, zsh or fish, not '%s'", shell);
}

const command COMPLETION_COMMAND = {
    .name = "completion",
    .operands = "bash|zsh|fish",
    .choices = "bash zsh fish",
    .least_inputs = 1,
    .most_inputs = 1,
    .groups = FOR_HELP,
    .summary = "the completion script for a shell",
    .details = "Writes the script that completes commands and options. In bash or zsh, try it "
               "with: source <(nearfar completion bash)",
    .run = run,
};
