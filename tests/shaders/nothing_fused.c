// The build's check of the SPIR-V, which must be able to fail.
#include "tests/support/shell.h"

#include <stdlib.h>

TestSuite(nothing_fused, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static void expect_build(const char *statements, int status, const char *words)
{
    char *source = format_text("#version 450\n"
                               "layout(binding = 0) buffer Numbers { float z, x[]; };\n"
                               "void main() { %s z = y; }\n",
                               statements);
    write_text("k.comp", source);
    free(source);
    expect_run("glslc -O k.comp -o k.spv && cmake -DSHADERS=. -DKERNEL=k.comp -DNAME=k "
               "-DSPIRV=k.spv -DGENERATED=. -P " TAMIS_SOURCE_DIR "/cmake/EmbedKernel.cmake",
               status, words);
}

Test(nothing_fused, a_kernel_that_is_fused_or_may_be_fails_the_build)
{
    expect_build("precise float y = x[1] * x[2] + x[3];", 0, "");
    expect_build("float y = fma(x[1], x[2], x[3]);", 1, "has 1 fused");
    expect_build("float y = x[1] * x[2];", 1, "and 1 that");
    expect_build("precise float sum = x[1] + x[2]; float y = sum - x[3];", 1, "and 1 that");
}
