// Drives a program as deqp-runner does: the question about the driver, then the cases in groups,
// from the program's own folder, with a kill after 60 s of silence. It prints NAME,STATUS for each.
//
// Usage: deqp_stand_in PROGRAM CASELIST OUTPUT_FOLDER [ARGUMENTS...], with absolute paths
#include "cases/io/paths.h"
#include "cases/io/text.h"

#include <poll.h>
#include <regex.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GROUP_SIZE = 2, SILENCE_MS = 60000, MOST_WORDS = 64, MOST_CASES = 64, TEXT_BYTES = 1 << 16 };

typedef struct {
    char *words[MOST_WORDS]; // the program and the user's arguments
    int word_count;
    const char *folder;
} Runner;

typedef struct {
    char out[TEXT_BYTES], errors[TEXT_BYTES];
    bool was_killed;
    int ending;
} Output;

static void require(bool holds, const char *complaint)
{
    if (!holds) {
        printf("the runner stops: %s\n", complaint);
        exit(EXIT_FAILURE);
    }
}

// False if it falls silent before its end.
static bool read_to_end(int descriptor, char *text)
{
    size_t size = 0;
    for (ssize_t got = 1; got > 0; size += (size_t)got) {
        text[size] = '\0';
        if (poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, SILENCE_MS) == 0)
            return false;
        got = read(descriptor, text + size, TEXT_BYTES - 1 - size);
    }
    return true;
}

// Frees the options, which end with NULL.
static void call(Runner runner, char **options, Output *output)
{
    for (char **option = options; *option; option++)
        runner.words[runner.word_count++] = *option;
    int out[2], errors[2];
    require(pipe(out) == 0 && pipe(errors) == 0, "no pipe");
    pid_t child = fork();
    if (child == 0) {
        dup2(out[1], STDOUT_FILENO);
        dup2(errors[1], STDERR_FILENO);
        if (chdir(folder_of(runner.words[0])) == 0)
            execv(runner.words[0], runner.words);
        _exit(EXIT_FAILURE);
    }
    close(out[1]);
    close(errors[1]);
    output->was_killed = !read_to_end(out[0], output->out);
    if (output->was_killed)
        kill(child, SIGKILL);
    waitpid(child, &output->ending, 0);
    require(read_to_end(errors[0], output->errors), "a process keeps standard error open");
    close(out[0]);
    close(errors[0]);
    for (char **option = options; *option; option++)
        free(*option);
}

static void read_file(const char *path, char *text)
{
    FILE *file = fopen(path, "r");
    require(file != NULL, path);
    text[fread(text, 1, TEXT_BYTES - 1, file)] = '\0';
    fclose(file);
}

static void print_info(const char *log, const char *prefix, const char *topic)
{
    char *marker = format_text("#beginTestCaseResult %s.info.%s\n", prefix, topic);
    const char *start = strstr(log, marker), *text = start ? strstr(start, "<Text>") : NULL;
    require(text && text < strstr(start, "#endTestCaseResult"), "the log lacks a <Text>");
    text += strlen("<Text>");
    printf("%s: %.*s\n", topic, (int)strcspn(text, "<"), text);
    free(marker);
}

static void ask_about_driver(const Runner *runner, const char *first_case)
{
    static Output output;
    static char log[TEXT_BYTES];
    char *prefix = format_text("%.*s", (int)strcspn(first_case, "."), first_case);
    char *path = format_text("%s/%s.info.qpa", runner->folder, prefix);
    char *options[] = {
        format_text("--deqp-case=%s.info.renderer,%s.info.version,%s.info.extensions", prefix,
                    prefix, prefix),
        format_text("--deqp-log-filename=%s", path), NULL};
    call(*runner, options, &output);
    require(output.ending == 0, output.errors);
    read_file(path, log);
    print_info(log, prefix, "renderer");
    print_info(log, prefix, "version");
    free(path);
    free(prefix);
}

// Cuts the pattern's group out of the line, or gives NULL.
static char *capture(const char *pattern, char *line)
{
    regex_t compiled;
    regmatch_t found[2];
    require(regcomp(&compiled, pattern, REG_EXTENDED) == 0, pattern);
    bool matches = regexec(&compiled, line, 2, found, 0) == 0;
    regfree(&compiled);
    if (!matches)
        return NULL;
    line[found[1].rm_eo] = '\0';
    return line + found[1].rm_so;
}

static void print_results(Output *output)
{
    bool leaks = strstr(output->errors, "ERROR: LeakSanitizer: detected memory leaks") != NULL;
    const char *running = NULL;
    for (char *line = strtok(output->out, "\n"); line; line = strtok(NULL, "\n")) {
        const char *name = capture("Test case '(.*)'..", line);
        const char *status = name ? NULL : capture("^  ([^ ]*) \\(.*\\)", line);
        require(!(name && running) && !(status && !running), "the lines are out of order");
        if (status)
            printf("%s,%s\n", running, leaks ? "Fail, for a leak" : status);
        if (name || status)
            running = name;
    }
    if (running)
        printf("%s,%s\n", running, output->was_killed ? "Killed" : "Unfinished");
}

static void run_group(const Runner *runner, int number, char **names, int count)
{
    static Output output;
    char *path = format_text("%s/c%d.r1.caselist.txt", runner->folder, number);
    FILE *list = fopen(path, "w");
    require(list != NULL, path);
    for (int i = 0; i < count && i < GROUP_SIZE; i++)
        fprintf(list, "%s\n", names[i]);
    fclose(list);
    char *options[] = {
        format_text("--deqp-caselist-file=%s", path),
        format_text("--deqp-log-filename=%s/c%d.r1.qpa", runner->folder, number),
        format_text("--deqp-log-flush=disable"),
        format_text("--deqp-shadercache-filename=%s/t0.shader_cache", runner->folder),
        format_text("--deqp-shadercache-truncate=disable"),
        NULL};
    call(*runner, options, &output);
    print_results(&output);
    free(path);
}

int main(int argc, char **argv)
{
    require(argc >= 4 && argc < MOST_WORDS / 2, "wrong usage");
    Runner runner = {.words = {argv[1]}, .word_count = 1, .folder = argv[3]};
    for (int i = 4; i < argc; i++)
        runner.words[runner.word_count++] = argv[i];
    static char list[TEXT_BYTES];
    read_file(argv[2], list);
    char *names[MOST_CASES];
    int count = 0;
    for (char *name = strtok(list, "\n"); name && count < MOST_CASES; name = strtok(NULL, "\n"))
        names[count++] = name;
    require(count > 0, "the list is empty");

    ask_about_driver(&runner, names[0]);
    for (int first = 0; first < count; first += GROUP_SIZE)
        run_group(&runner, first / GROUP_SIZE, names + first, count - first);
    return EXIT_SUCCESS;
}
