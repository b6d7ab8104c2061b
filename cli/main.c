#include "cli/commands.h"

#include "conformance/runner/process.h"
#include "conformance/runner/server.h"
#include "cases/io/warnings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"devices", devices_command, "list the devices"},
    {"ops", ops_command, "list the operations, with their tensors and attributes"},
    {"demo", demo_command, "run the four operations on every device, and compare them"},
    {"run", run_command, "run case files and save their outputs"},
    {"check", check_command, "judge a device on case files, or on the built-in suite"},
    {"report", report_command, "merge the reports of checks into one HTML page"},
    {"bench", bench_command, "time case files"},
    {"tune", tune_command, "find the fastest variants for a device, and save them"},
};

static void print_commands(FILE *out)
{
    fputs("Usage: tamis COMMAND [ARGUMENTS]\n\n"
          "Pooling, top-k, NMS and gather on any OpenCL or Vulkan device.\n\nCommands:\n",
          out);
    for (int i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-17s%s\n", commands[i].name, commands[i].summary);
    fputs("\nOperations on .npy files:\n", out);
    for (tamis_op op = 1; tamis_op_name(op); op++)
        fprintf(out, "  %-17s%s\n", dashed(tamis_op_name(op)).text, tamis_op_get_info(op)->help);
    fputs("\n'tamis COMMAND --help' gives a command's options; 'tamis --version' the version.\n\n"
          "Example:\n  tamis topk scores.npy -k 5\n",
          out);
}

static int dispatch(int argc, char **argv)
{
    const char *name = argv[0];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_commands(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--version") == 0) {
        printf("tamis %s\n", tamis_version());
        return EXIT_SUCCESS;
    }
    for (int i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(argc, argv);
    }
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        if (strcmp(dashed(name).text, dashed(tamis_op_name(op)).text) == 0)
            return direct_command(op, argc, argv);
    }
    print_line(stderr, "tamis: there is no command \"%s\"", name);
    fputs("Try 'tamis --help'.\n", stderr);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    process_begin(argc, argv, serve_requests);
    if (argc < 2) {
        print_commands(stderr);
        return EXIT_USAGE;
    }
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "tamis: cannot write the output: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    return status == EXIT_SUCCESS && has_warned_of_unwritten_file() ? EXIT_FAILURE : status;
}
