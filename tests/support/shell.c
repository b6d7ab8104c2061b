#include "tests/support/shell.h"

#include <stdlib.h>
#include <sys/wait.h>

char output[OUTPUT_BYTES];

void read_all(FILE *file)
{
    cr_assert_not_null(file);
    output[fread(output, 1, sizeof output - 1, file)] = '\0';
}

void expect_run(const char *command, int status, const char *words)
{
    setenv("BIN", TAMIS_BIN_DIR, 1);
    char *line = format_text("PATH=\"$BIN:$PATH\"; (%s) 2>&1", command);
    FILE *pipe = popen(line, "r"); // NOLINT(cert-env33-c): running commands is this test's job
    read_all(pipe);
    int ended = pclose(pipe);
    free(line);
    cr_expect(WIFEXITED(ended) && WEXITSTATUS(ended) == status && strstr(output, words),
              "%s\nshould exit %d with \"%s\", but exits %d with:\n%s", command, status, words,
              WEXITSTATUS(ended), output);
}
