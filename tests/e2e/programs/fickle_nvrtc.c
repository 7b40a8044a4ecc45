/* A wrapper of the real NVRTC that imitates a release with which snapshots no longer work.
 *
 * A staged compile, which receives its source in pieces so that a snapshot can be taken, gets
 * "Warning" in its log where a plain compile gets "warning". This happens only if an option
 * contains TRIGGER. Built with BY_NAME, the wrapper alters only compiles whose program name is a
 * placeholder. */
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#ifndef TRIGGER
#define TRIGGER "" /* matches every option */
#endif

typedef int create_function(void **program, const char *source, const char *name, int count,
                            void *texts, void *names);
typedef int compile_function(void *program, int count, const char *const *options);
typedef int log_function(void *program, char *log);
create_function nvrtcCreateProgram;
compile_function nvrtcCompileProgram;
log_function nvrtcGetProgramLog;

static bool is_disguised;
static bool is_triggered;

static void *real(const char *name)
{
    return dlsym(dlopen(REAL_LIBRARY, RTLD_NOW), name);
}

int nvrtcCreateProgram(void **program, const char *source, const char *name, int count, void *texts,
                       void *names)
{
    create_function *create;
    *(void **)&create = real("nvrtcCreateProgram");
#ifdef BY_NAME
    is_disguised = name && strstr(name, "placeholder");
#else
    is_disguised = source[strspn(source, " ")] == '\0';
#endif
    return create(program, source, name, count, texts, names);
}

int nvrtcCompileProgram(void *program, int count, const char *const *options)
{
    compile_function *compile;
    *(void **)&compile = real("nvrtcCompileProgram");
    is_triggered = false;
    for (int i = 0; i < count; i++)
        is_triggered |= strstr(options[i], TRIGGER) != NULL;
    return compile(program, count, options);
}

int nvrtcGetProgramLog(void *program, char *log)
{
    log_function *get;
    *(void **)&get = real("nvrtcGetProgramLog");
    int status = get(program, log);
    char *word = strstr(log, "warning");
    if (word && is_disguised && is_triggered)
        word[0] = 'W';
    return status;
}
