// Loads the shared library, uses it and unloads it, several times. Usage: unload LIBRARY
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <tamis/tamis.h>

#define FUNCTION(name) (__extension__(__typeof__(name) *) dlsym(library, #name))

static int use(void *library)
{
    const float data[] = {1, 3, 2};
    int32_t best = -1;
    const tamis_array x = TAMIS_ARRAY(data, TAMIS_F32, 3), index = TAMIS_SCALAR(&best, TAMIS_I32);
    tamis_device *device;
    if (FUNCTION(tamis_device_open)(NULL, &device) != TAMIS_OK)
        return 0;
    printf("on %s\n", FUNCTION(tamis_device_get_info)(device)->id);
    FUNCTION(tamis_argmax)(device, 0, &x, &index);
    FUNCTION(tamis_device_close)(device);
    return best == 1;
}

int main(int argc, char **argv)
{
    for (int round = 0; round < 3; round++) {
        void *library = dlopen(argv[argc - 1], RTLD_NOW);
        if (!library || !use(library) || dlclose(library) != 0 ||
            dlopen(argv[argc - 1], RTLD_NOW | RTLD_NOLOAD)) {
            fprintf(stderr, "round %d: the library did not load, work or unload\n", round);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
