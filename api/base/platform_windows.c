#include "api/base/platform.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

_Static_assert(sizeof(Mutex) == sizeof(SRWLOCK), "a Mutex holds a slim lock");
_Static_assert(sizeof(Condition) == sizeof(CONDITION_VARIABLE), "and a Condition a variable");

void tms_mutex_init(Mutex *mutex)
{
    InitializeSRWLock((SRWLOCK *)mutex);
}

void tms_mutex_destroy(Mutex *mutex)
{
    (void)mutex;
}

void tms_mutex_lock(Mutex *mutex)
{
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

bool tms_mutex_try_lock(Mutex *mutex)
{
    return TryAcquireSRWLockExclusive((SRWLOCK *)mutex) != 0;
}

void tms_mutex_unlock(Mutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void tms_condition_init(Condition *condition)
{
    InitializeConditionVariable((CONDITION_VARIABLE *)condition);
}

void tms_condition_destroy(Condition *condition)
{
    (void)condition;
}

void tms_condition_sleep(Condition *condition, Mutex *held)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)held, INFINITE, 0);
}

void tms_condition_wake_one(Condition *condition)
{
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void tms_condition_wait(Condition *condition, Mutex *held, uint64_t timeout_ns)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)held,
                              (DWORD)((timeout_ns + 999999) / 1000000), 0);
}

void tms_condition_wake_all(Condition *condition)
{
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

// There is no fork.
bool tms_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    (void)before;
    (void)in_parent;
    (void)in_child;
    return true;
}

uint64_t tms_now_ns(void)
{
    LARGE_INTEGER ticks, frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    uint64_t count = (uint64_t)ticks.QuadPart, per_second = (uint64_t)frequency.QuadPart;
    return count / per_second * 1000000000 + count % per_second * 1000000000 / per_second;
}

void tms_sleep_briefly(void)
{
    Sleep(1);
}

// Large pages need a privilege that ordinary processes lack.
void *tms_allocate_huge_pages(uint64_t bytes)
{
    (void)bytes;
    return NULL;
}

typedef struct {
    wchar_t text[4096];
} WidePath;

// One that is not UTF-8 becomes empty, which names no file.
static WidePath widened(const char *path)
{
    WidePath wide;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide.text,
                             ARRAYSIZE(wide.text)))
        wide.text[0] = 0;
    return wide;
}

FILE *tms_file_open(const char *path, bool to_write)
{
    return _wfopen(widened(path).text, to_write ? L"wb" : L"rb");
}

bool tms_file_replace(const char *from, const char *to)
{
    return MoveFileExW(widened(from).text, widened(to).text, MOVEFILE_REPLACE_EXISTING) != 0;
}

void tms_file_remove(const char *path)
{
    DeleteFileW(widened(path).text);
}

void tms_folder_create(const char *path)
{
    CreateDirectoryW(widened(path).text, NULL);
}

uint64_t tms_process_id(void)
{
    return GetCurrentProcessId();
}

// Windows has no global symbols to preload, and gives a module that is loaded already.
void *tms_library_open(const char *const *names, const char *preloaded)
{
    (void)preloaded;
    for (; *names; names++) {
        // This search leaves out the working folder, where anyone could have put a library.
        HMODULE library = LoadLibraryExA(*names, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS), pinned;
        if (library) {
            GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN, *names, &pinned);
            return library;
        }
    }
    return NULL;
}

bool tms_library_is_loaded(const char *name)
{
    return GetModuleHandleA(name) != NULL;
}

AnyFunction tms_library_function(void *library, const char *name)
{
    return (AnyFunction)GetProcAddress(library, name);
}

void tms_library_close(void *library)
{
    if (library)
        FreeLibrary(library);
}
