/* Prints whether dlsym() finds a function of libc, and a function of NVRTC. Built as a program, or
 * with -DMODULE as a library that prints when loaded. With -DLOADS=PATH it is instead a program
 * that loads such a library as glibc before 2.34 loads an NSS module, without libdl. */
#include <dlfcn.h>
#include <stdio.h>

#ifdef LOADS
void *__libc_dlopen_mode(const char *path, int mode);

int main(void)
{
    return !__libc_dlopen_mode(LOADS, RTLD_NOW);
}
#else
__attribute__((constructor)) static void look_up(void)
{
    printf("puts %d\n", dlsym(RTLD_DEFAULT, "puts") != NULL);
#ifndef MODULE
    printf("nvrtc %d\n", dlsym(RTLD_DEFAULT, "nvrtcCreateProgram") != NULL);
#endif
}

#ifndef MODULE
int main(void)
{
    return 0;
}
#endif
#endif
