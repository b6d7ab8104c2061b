// Any bytes as a case file. What is valid and small also runs, on the host reference.
#include "tests/fuzz/fuzz.h"

#include "cases/case_file.h"
#include "conformance/suite/operations.h"

static bool is_small(const Case *c)
{
    enum { MOST_ELEMENTS = 1500 };
    tamis_layout layouts[2 * MAX_CASE_TENSORS];
    for (int i = 0; i < MAX_CASE_TENSORS; i++)
        layouts[i] = c->inputs[i].view;
    if (c->malformed.status != TAMIS_OK ||
        tamis_infer(c->op, &c->desc, layouts, MAX_CASE_TENSORS, layouts + MAX_CASE_TENSORS,
                    MAX_CASE_TENSORS) != TAMIS_OK)
        return true;
    for (int i = 0; i < COUNT_OF(layouts); i++) {
        if (element_count(&layouts[i]) > MOST_ELEMENTS)
            return false;
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Target host;
    Failure failure = {0};
    if (!host.device)
        REQUIRE(target_open(&host,
                            &(tamis_device_desc)TAMIS_DESC(tamis_device_desc, .selector = "host"),
                            &failure));
    CaseFile file;
    put_file("input.json", data, size);
    if (!case_file_open(&file, "input.json", &failure)) {
        REQUIRE(strstr(failure.text, "input.json:"));
        return 0;
    }
    for (size_t i = 0; i < file.count; i++) {
        Case c;
        case_file_read(&file, i, &c);
        REQUIRE(!strchr(c.name, '/') && c.name[0] != '.');
        if (case_file_read_expectation(&file, i, &c, &failure) && is_small(&c))
            check_case(&host, &c, &failure);
        case_free(&c);
    }
    case_file_close(&file);
    return 0;
}
