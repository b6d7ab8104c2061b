// Each takes the command line from the command's name on, and returns the exit status.
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/options.h"

int devices_command(int argc, char **argv);
int demo_command(int argc, char **argv);
int run_command(int argc, char **argv);
int check_command(int argc, char **argv);
int report_command(int argc, char **argv);
int bench_command(int argc, char **argv);
int tune_command(int argc, char **argv);
int ops_command(int argc, char **argv);
int direct_command(tamis_op op, int argc, char **argv);

// Prints and frees a JSON document.
void print_json(json_t *document);
void print_outputs(const Case *c, const Outcome *outcome);
// For NMS, whose outcome may hold more boxes than `cap`. It then says that they were cut.
void print_kept_boxes(const Case *c, const Outcome *outcome, int64_t cap);

#endif
