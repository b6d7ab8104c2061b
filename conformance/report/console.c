#include "conformance/report/console.h"

#include "conformance/report/deqp.h"
#include "conformance/report/report.h"

#include <stdlib.h>

static const char case_start[] = "Test case '";

// The runner finds those words anywhere in a line.
static void disarm(char *text)
{
    for (char *at = strstr(text, case_start); at; at = strstr(at, case_start))
        at[strlen(case_start) - 1] = '"';
}

void console_say(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    append_formatted(&text, format, arguments);
    va_end(arguments);
    disarm(text);
    print_line(stdout, "%s", text);
    fflush(stdout);
    free(text);
}

void console_begin_case(const Console *console, const char *name, double done, size_t failed)
{
    enum { WIDTH = 20 };
    if (console->speaks_deqp) {
        print_line(stdout, "%s%s'..", case_start, name);
        fflush(stdout);
    } else if (console->shows_bar) {
        char *start = format_text("%.36s", name), *shown = printable(start);
        fprintf(stderr, "\r[%-*.*s] %3.0f%%  %zu failed  %s\033[K", WIDTH, (int)(done * WIDTH),
                "####################", 100 * done, failed, shown);
        free(shown);
        free(start);
    }
}

void console_end_case(const Console *console, const json_t *result)
{
    const char *excuse = has_status(result, "skip") ? "SKIP" : "KNOWN";
    if (console->shows_bar)
        fputs("\r\033[K", stderr);
    if (console->speaks_deqp)
        console_say("  %s (%s)", deqp_status(result), deqp_detail(result));
    else if (verdict_of(result) != PASSED)
        console_say("%s %s%s%s: %s", verdict_of(result) == FAILED ? "FAIL" : excuse,
                    text_in(result, "name"), text_in(result, "seed")[0] ? ", seed " : "",
                    text_in(result, "seed"), text_in(result, "message"));
}

void console_show_reproducer(const json_t *reproducer)
{
    if (text_in(reproducer, "command")[0]) {
        console_say("    shrunk to %s: %s", text_in(reproducer, "inputs"),
                    text_in(reproducer, "message"));
        console_say("    %s", text_in(reproducer, "command"));
    }
    if (text_in(reproducer, "c_file")[0])
        console_say("    without tamis: %s", text_in(reproducer, "c_file"));
    if (text_in(reproducer, "error")[0])
        console_say("    no reproducer: %s", text_in(reproducer, "error"));
}
