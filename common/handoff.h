/* Annotations for a program that is built with ThreadSanitizer and uses an uninstrumented
 * libwarmjit. The sanitizer sees the library's malloc() and memcpy() but not the library's atomics,
 * and so reports a race when memory passes between threads through an atomic variable. Call these
 * functions around each access to such a variable, whose address is `place`. Without the sanitizer,
 * the calls do nothing. */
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
