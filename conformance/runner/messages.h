// What a check and its child say to each other: JSON objects, one on a line, each with a `type`.
//
// A request is "list", "describe", "probe", "run", "export" or "stop": see session.c. The child
// gives an "answer", after any number of "step", "variant" and "warning", each with a `text`.
#ifndef CONFORMANCE_RUNNER_MESSAGES_H
#define CONFORMANCE_RUNNER_MESSAGES_H

#include "conformance/report/result.h"

bool has_type(const json_t *message, const char *type);

// Takes over the message. A failure shows when the reply is awaited.
void send_message(int pipe, const char *type, json_t *message);
// In the child. A step starts the timeout afresh; its text is empty for the driver's work, and
// names any of ours.
void send_notice(int answers, const char *type, const char *text);

// A path or a name need not be UTF-8, as JSON must. Both take NULL, and give it for no text.
json_t *bytes_as_json(const char *text);
char *bytes_in(const json_t *object, const char *key); // to free

#endif
