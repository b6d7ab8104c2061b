#include "cli/conformance/console.h"

#include "cli/conformance/report.h"
#include "cli/conformance/session.h"

void console_begin_case(const Console *console, const char *name, double done, size_t failed)
{
    enum { WIDTH = 20 };
    if (console->speaks_deqp) {
        printf("Test case '%s'..\n", name);
        fflush(stdout);
    } else if (console->shows_bar) {
        fprintf(stderr, "\r[%-*.*s] %3.0f%%  %zu failed  %.36s\033[K", WIDTH, (int)(done * WIDTH),
                "####################", 100 * done, failed, name);
    }
}

static void end_for_deqp(const Console *console, const json_t *result)
{
    static const char *const words[] = {
        [PASSED] = "Pass", [FAILED] = "Fail", [SKIPPED] = "NotSupported"};
    const char *word = words[verdict_of(result)],
               *detail = text_in(result, verdict_of(result) == PASSED ? "variant" : "message");
    printf("  %s (%.*s)\n", word, (int)strcspn(detail, "\r\n"), detail);
    FILE *log = console->deqp_log;
    if (!log)
        return;
    fprintf(log, "#beginTestCaseResult %s\n<TestCaseResult CasePath=\"", text_in(result, "name"));
    print_escaped(log, text_in(result, "name"));
    fprintf(log, "\"><Result StatusCode=\"%s\">", word);
    print_escaped(log, detail);
    fputs("</Result></TestCaseResult>\n#endTestCaseResult\n", log);
    fflush(log);
}

void console_end_case(const Console *console, const json_t *result)
{
    if (console->shows_bar)
        fputs("\r\033[K", stderr);
    if (console->speaks_deqp)
        end_for_deqp(console, result);
    else if (verdict_of(result) != PASSED)
        printf("%s %s%s%s: %s\n",
               verdict_of(result) == FAILED ? "FAIL"
               : has_status(result, "skip") ? "SKIP"
                                            : "KNOWN",
               text_in(result, "name"), text_in(result, "seed")[0] ? ", seed " : "",
               text_in(result, "seed"), text_in(result, "message"));
    fflush(stdout);
}

void console_show_reproducer(const json_t *reproducer)
{
    if (text_in(reproducer, "command")[0])
        printf("    shrunk to %s: %s\n    %s\n", text_in(reproducer, "inputs"),
               text_in(reproducer, "message"), text_in(reproducer, "command"));
    if (text_in(reproducer, "c_file")[0])
        printf("    without tamis: %s\n", text_in(reproducer, "c_file"));
    if (text_in(reproducer, "error")[0])
        printf("    no reproducer: %s\n", text_in(reproducer, "error"));
    fflush(stdout);
}
