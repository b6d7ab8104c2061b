#include "conformance/runner/reproduce.h"

#include "cases/io/paths.h"
#include "cases/save.h"
#include "cases/io/text_files.h"
#include "conformance/runner/shrink.h"
#include "conformance/runner/steps.h"

#include <stdlib.h>

// The time that a C file gets where shrinking has used up all that a case has.
enum { EXPORT_SECONDS = 8 };

static bool claim_file(const char *folder, const char *name, const char *ending, Failure *failure)
{
    char *path = format_text("%s/%s.%s", folder, name, ending);
    bool claimed = claim_output("--reproduce", path, failure);
    free(path);
    return claimed;
}

bool claim_reproducers(const Selection *selection, const char *folder, Failure *failure)
{
    bool claimed = true;
    for (size_t i = 0; i < selection->count && claimed; i++) {
        const Entry *entry = &selection->entries[i];
        claimed = claim_file(folder, entry->name, "json", failure) &&
                  claim_file(folder, entry->name, "c", failure);
        tamis_op op = entry->file ? case_file_op(entry->file, entry->index) : 0;
        for (size_t input = 0; claimed && tamis_op_input_name(op, input); input++) {
            char *ending = format_text("%s.npy", tamis_op_input_name(op, input));
            claimed = claim_file(folder, entry->name, ending, failure);
            free(ending);
        }
    }
    return claimed;
}

static void add_quoted(char **command, const char *word)
{
#ifdef _WIN32
    const char *quote = "''";
#else
    const char *quote = "'\\''";
#endif
    append_text(command, "'");
    for (; *word; word++)
        append_text(command, "%s", *word == '\'' ? quote : (char[]){*word, '\0'});
    append_text(command, "'");
}

// No quotes let a terminal show such bytes, so the shell is made to print them.
static void add_printed(char **command, const char *word)
{
    append_text(command, "\"$(printf '");
    for (; *word; word++)
        append_text(command, "\\%03o", (unsigned char)*word);
    append_text(command, "')\"");
}

// Adds a word to a command for a POSIX shell or PowerShell, after an option if there is one.
static void add_word(char **command, const char *option, const char *word)
{
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:";
    if (!word)
        return;
    append_text(command, " %s%s", option, option[0] ? " " : "");
    if (!option[0] && word[0] == '-')
        append_text(command, "./");
    if (word[0] && !word[strspn(word, plain)])
        append_text(command, "%s", word);
    else if (is_printable(word))
        add_quoted(command, word);
    else
        add_printed(command, word);
}

static json_t *describe_command(const Session *session, const char *path, const char *variant)
{
    const tamis_device_desc *device = &session->device;
    char *command = format_text("tamis check");
    add_word(&command, "", path);
    add_word(&command, "--device", device->selector);
    add_word(&command, "--family", device->flags & TAMIS_DEVICE_GPU_FAMILY ? "gpu" : NULL);
    add_word(&command, "--limits", device->flags & TAMIS_DEVICE_MINIMUM_LIMITS ? "minimum" : NULL);
    add_word(&command, "--tuning", device->tuning_file);
    add_word(&command, "--variant", variant);
    if (session->max_group_size)
        append_text(&command, " --max-group-size %" PRIu32, session->max_group_size);
    if (session->repeats > 1)
        append_text(&command, " --repeat %d", session->repeats);
    json_t *text = text_as_json(command);
    free(command);
    return text;
}

static json_t *describe_inputs(const Case *c)
{
    char *text = format_text("%s", "");
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        if (c->inputs[i].data.data)
            append_text(&text, "%s%s %s", text[0] ? ", " : "", tamis_op_input_name(c->op, i),
                        layout_text(&c->inputs[i].view).text);
    }
    json_t *inputs = json_string(text);
    free(text);
    return inputs;
}

static json_t *text_of_case_file(const char *path)
{
    json_t *saved = read_json(path, &(Failure){0});
    char *text = json_dumps(saved, 0);
    json_t *string = json_string(text);
    free(text);
    json_decref(saved);
    return string;
}

static json_t *write_files(Session *session, Trial trial, const Case *c, const char *message,
                           const char *folder)
{
    Failure failure;
    if (!case_save(c, folder, message, &failure))
        return json_pack("{so, sb}", "error", text_as_json(failure.text), "unwritten", true);
    char *json = format_text("%s/%s.json", folder, c->name),
         *source = format_text("%s/%s.c", folder, c->name);
    if (session->worker.deadline_ms > 0)
        session->worker.deadline_ms += 1e3 * EXPORT_SECONDS;
    json_t *exported = session_export(session, trial, source);
    bool has_source = has_status(exported, "pass");
    json_t *written =
        json_pack("{so, ss, so, so}", "command", describe_command(session, json, trial.variant),
                  "message", message, "inputs", describe_inputs(c), has_source ? "c_file" : "error",
                  text_as_json(has_source ? source : text_in(exported, "message")));
    json_object_set_new(written, "case", text_of_case_file(json));
    if (has_status(exported, "unwritten"))
        json_object_set_new(written, "unwritten", json_true());
    json_decref(exported);
    free(json);
    free(source);
    return written;
}

json_t *reproduce(Session *session, Trial trial, const json_t *result, const char *folder)
{
    Case c;
    Failure failure;
    json_t *smallest = json_deep_copy(result), *written;
    if (load_entry(&session->selection->entries[trial.entry], trial.seed, &c, &failure)) {
        // A smaller case would otherwise get another variant, which may well be right.
        const char *ran = session->variant ? session->variant : text_in(result, "variant");
        trial.variant = ran[0] ? find_variant(c.op, ran) : c.preferred_variant;
        smallest = shrink(session, trial, smallest);
        // A driver that dies while it builds has named none, and the preferred one may not fit.
        if (!ran[0] && trial.variant && !json_object_get(smallest, "steps")) {
            trial.variant = NULL;
            smallest = shrink(session, trial, smallest);
        }
        // With no time left even to try, the case is its own reproducer.
        if (worker_is_out_of_time(&session->worker))
            json_object_update_missing_new(smallest, json_pack("{s[]}", "steps"));
    }
    trial.steps = json_object_get(smallest, "steps");
    if (trial.steps && apply_steps(trial.steps, &c))
        written = write_files(session, trial, &c, text_in(smallest, "message"), folder);
    else
        written = json_pack("{ss}", "error",
                            "it does not fail again with the host reference as its judge");
    json_decref(smallest);
    case_free(&c);
    return written;
}
