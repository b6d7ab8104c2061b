// Any bytes are refused with a reason, or give an array that can be saved and read back the same.
#include "tests/fuzz/fuzz.h"

#include "cases/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tamis_array array, again;
    Failure failure = {0};
    put_file("input.npy", data, size);
    if (!npy_read("input.npy", &array, &failure)) {
        REQUIRE(failure.status != TAMIS_OK && strstr(failure.text, "input.npy") && !array.data);
        return 0;
    }
    REQUIRE(array_bytes(&array) < size);
    REQUIRE(npy_write("again.npy", &array, &failure) && npy_read("again.npy", &again, &failure));
    REQUIRE(memcmp(&array.layout, &again.layout, sizeof array.layout) == 0);
    REQUIRE(memcmp(array.data, again.data, array_bytes(&array)) == 0);
    array_free(&array);
    array_free(&again);
    return 0;
}
