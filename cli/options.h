// Command lines: a table of options for each command, which also gives its --help.
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "cases/case_list.h"
#include "cases/execute.h"
#include "cases/io/warnings.h"

enum { EXIT_USAGE = 2, MAX_OPTIONS = 112 };

typedef struct {
    const char *name;
    const char *argument; // its placeholder in the help, or NULL for a switch
    const char *help;     // NULL hides the option
    const char **value;   // gets the argument, or for a switch the option's name
    char letter;
    bool accumulates; // the value has every argument with commas between, for the caller to free
    const char **second_value; // NULL unless it takes two arguments
} Option;

typedef struct {
    const char *command;
    const char *operands; // as the help shows them
    int least_operands, most_operands;
    const char *about;
    const char *example;
    Option options[MAX_OPTIONS];
    bool takes_device; // adds --device, --family, --limits, --cache and --tuning
} Usage;

typedef struct {
    char **operands;
    int operand_count;
    tamis_device_desc device;
} Arguments;

// Exits after --help, and on wrong usage.
Arguments parse_arguments(const Usage *usage, int argc, char **argv);

_Noreturn void usage_error(const char *command, const char *format, ...) PRINTF_LIKE(2);

// An option's number, or `otherwise` if `text` is NULL. Exits on wrong usage.
uint64_t parse_whole(const char *command, const char *option, const char *text, uint64_t otherwise,
                     uint64_t least, uint64_t most);

// A name with '-' for '_', as commands and options are spelt.
ShortText dashed(const char *name);

// Of the operands. Exits if one cannot be read.
CaseList open_cases(const Arguments *arguments);

// Exits if the device cannot be opened: as wrong usage if the selector is malformed.
Target open_target(const Arguments *arguments);

#endif
