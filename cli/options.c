#include "cli/options.h"

#include "cases/io/paths.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void usage_error(const char *command, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    append_formatted(&text, format, arguments);
    va_end(arguments);
    print_line(stderr, "tamis %s: %s", command, text);
    fprintf(stderr, "Try 'tamis %s --help'.\n", command);
    free(text);
    exit(EXIT_USAGE);
}

uint64_t parse_whole(const char *command, const char *option, const char *text, uint64_t otherwise,
                     uint64_t least, uint64_t most)
{
    if (!text)
        return otherwise;
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (end == text || *end || errno || strchr(text, '-') || number < least || number > most)
        usage_error(command,
                    "--%s is \"%s\", but must be a whole number from %" PRIu64 " to %" PRIu64,
                    option, text, least, most);
    return number;
}

ShortText dashed(const char *name)
{
    ShortText text;
    snprintf(text.text, sizeof text.text, "%s", name);
    for (char *at = strchr(text.text, '_'); at; at = strchr(at, '_'))
        *at = '-';
    return text;
}

CaseList open_cases(const Arguments *arguments)
{
    CaseList list;
    Failure failure;
    if (!case_list_open(&list, arguments->operands, arguments->operand_count, &failure))
        exit(report(&failure));
    return list;
}

Target open_target(const Arguments *arguments)
{
    Target target;
    Failure failure;
    if (!target_open(&target, &arguments->device, &failure)) {
        report(&failure);
        exit(failure.status == TAMIS_INVALID ? EXIT_USAGE : EXIT_FAILURE);
    }
    return target;
}

static void print_help(const Usage *usage, const Option *options)
{
    enum { COLUMN = 28 };
    printf("Usage: tamis %s%s%s [OPTIONS]\n\n%s\n\nOptions:\n", usage->command,
           usage->operands[0] ? " " : "", usage->operands, usage->about);
    for (const Option *option = options; option->name; option++) {
        if (!option->help)
            continue;
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
        width += printf("--%s %s", option->name, option->argument ? option->argument : "");
        printf("%s%*s%s\n", width < COLUMN ? "" : "\n", width < COLUMN ? COLUMN - width : COLUMN,
               "", option->help);
    }
    printf("\nExample:\n  tamis %s %s\n", usage->command, usage->example);
}

static void read_options(const char *command, const Option *options, int argc, char **argv)
{
    struct option table[MAX_OPTIONS + 8] = {{0}};
    char letters[2 * COUNT_OF(table)] = "";
    size_t used = 0;
    for (int i = 0; options[i].name; i++) {
        const Option *option = &options[i];
        table[i] = (struct option){option->name, option->argument != NULL, NULL,
                                   option->letter ? option->letter : CHAR_MAX + 1 + i};
        if (option->letter) {
            letters[used++] = option->letter;
            if (option->argument)
                letters[used++] = ':';
        }
    }
    for (int code; (code = getopt_long(argc, argv, letters, table, NULL)) != -1;) {
        int i = 0;
        while (options[i].name && table[i].val != code)
            i++;
        if (!options[i].name) {
            // getopt_long has said what is wrong.
            fprintf(stderr, "Try 'tamis %s --help'.\n", command);
            exit(EXIT_USAGE);
        }
        if (options[i].accumulates)
            append_text((char **)options[i].value, "%s%s", *options[i].value ? "," : "", optarg);
        else
            *options[i].value = options[i].argument ? optarg : options[i].name;
        if (options[i].second_value && (optind == argc || argv[optind][0] == '-'))
            usage_error(command, "--%s needs %s", options[i].name, options[i].argument);
        if (options[i].second_value)
            *options[i].second_value = argv[optind++];
    }
}

// For an option whose two values are its default and `word`.
static bool is_chosen(const char *command, const char *option, const char *value, const char *word)
{
    if (value && strcmp(value, word) != 0 && strcmp(value, "auto") != 0)
        usage_error(command, "--%s is \"%s\", but must be %s or auto", option, value, word);
    return value && strcmp(value, word) == 0;
}

Arguments parse_arguments(const Usage *usage, int argc, char **argv)
{
    const char *help = NULL, *device = NULL, *family = NULL, *limits = NULL, *cache = NULL,
               *tuning = NULL, *threads = NULL;
    Option options[MAX_OPTIONS + 8] = {{0}}, *next = options;
    for (const Option *own = usage->options; own->name; own++)
        *next++ = *own;
    if (usage->takes_device) {
        *next++ =
            (Option){"device", "DEVICE",
                     "auto, cpu, host, opencl, vulkan, BACKEND:INDEX or BACKEND:TEXT", &device};
        *next++ = (Option){"threads", "N", "the most that the cpu device uses (all)", &threads};
        *next++ = (Option){"family", "gpu", "use the kernels that a GPU would get", &family};
        *next++ = (Option){"limits", "minimum", "keep within what Vulkan 1.1 guarantees", &limits};
        *next++ = (Option){"cache", "DIR", "keep built kernels in this folder", &cache};
        *next++ = (Option){"tuning", "FILE", "choose variants as this file from `tamis tune` says",
                           &tuning};
    }
    *next = (Option){"help", NULL, "show this text", &help, 'h'};

    char program[64];
    snprintf(program, sizeof program, "tamis %s", usage->command);
    char *own_name = argv[0];
    argv[0] = program; // for the messages of getopt_long
    read_options(usage->command, options, argc, argv);
    argv[0] = own_name;
    if (help) {
        print_help(usage, options);
        exit(EXIT_SUCCESS);
    }

    Arguments arguments = {argv + optind, argc - optind,
                           TAMIS_DESC(tamis_device_desc, .selector = device, .cache_folder = cache,
                                      .tuning_file = tuning, .log = log_warning)};
    protect_input(tuning);
    arguments.device.threads = parse_whole(usage->command, "threads", threads, 0, 1, 1024);
    if (arguments.operand_count < usage->least_operands)
        usage_error(usage->command, "it needs %s", usage->operands);
    if (arguments.operand_count > usage->most_operands)
        usage_error(usage->command, "\"%s\" is one argument too many",
                    arguments.operands[usage->most_operands]);
    if (is_chosen(usage->command, "family", family, "gpu"))
        arguments.device.flags |= TAMIS_DEVICE_GPU_FAMILY;
    if (is_chosen(usage->command, "limits", limits, "minimum"))
        arguments.device.flags |= TAMIS_DEVICE_MINIMUM_LIMITS;
    return arguments;
}
