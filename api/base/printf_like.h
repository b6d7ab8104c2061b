// Has the compiler check the format that is parameter `at`, from 1, against those that follow.
#ifndef TMS_BASE_PRINTF_LIKE_H
#define TMS_BASE_PRINTF_LIKE_H

#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_LIKE(at) __attribute__((format(gnu_printf, at, (at) + 1)))
#elif defined(__GNUC__)
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#else
#define PRINTF_LIKE(at)
#endif

#endif
