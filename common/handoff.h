/* In a caller that is built with ThreadSanitizer, the sanitizer sees our malloc() and memcpy() but
 * not our atomics. These tell it of memory that passes between threads through the atomic `place`,
 * which it would otherwise report as a race. Without the sanitizer they do nothing. */
#ifndef COMMON_HANDOFF_H
#define COMMON_HANDOFF_H

__attribute__((weak)) void __tsan_release(void *address);
__attribute__((weak)) void __tsan_acquire(void *address);

static inline void handoff_before_store(void *place)
{
    if (__tsan_release)
        __tsan_release(place);
}

static inline void handoff_after_load(void *place)
{
    if (__tsan_acquire)
        __tsan_acquire(place);
}

#endif
