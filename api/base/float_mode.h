// The caller's thread may flush denormals, round another way or trap. The library's own arithmetic
// must not, and neither may the compilers and threads that drivers start from that thread.
#ifndef TMS_BASE_FLOAT_MODE_H
#define TMS_BASE_FLOAT_MODE_H

#include <fenv.h>
#include <float.h>
#include <tamis/tamis.h>

// 16 widens only what is narrower than f16.
#if FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16
#error "tamis needs each operation on f32 rounded to f32. On 32-bit x86, use -msse2 -mfpmath=sse"
#endif

// Returns the caller's mode.
static inline fenv_t enter_default_float_mode(void)
{
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    return callers;
}

// Returns `status`, so that it can wrap the call that needed the default mode.
static inline tamis_status leave_float_mode(const fenv_t *callers, tamis_status status)
{
    fesetenv(callers);
    return status;
}

#endif
