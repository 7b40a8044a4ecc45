#include "common/scope.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/hash.h"

/* The kernel numbers the initial namespaces from just below 0xf0000000, and namespaces that are
 * created later far above. */
#define LAST_INITIAL_NAMESPACE UINT64_C(0xf0000001)

struct file_namespace scope_file_namespace(void)
{
    struct stat mounts = {0};
    struct stat root = {0};
    stat("/proc/self/ns/mnt", &mounts);
    stat("/", &root);
    return (struct file_namespace){mounts.st_ino, root.st_dev, root.st_ino};
}

static const char *first_variable(const char *const *names)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && *value)
            return value;
    }
    return NULL;
}

/* Under Flux an allocation is an instance of Flux, in which each `flux run` is a job with a new
 * FLUX_JOB_ID. So that variable names the allocation only in the system's own instance. */
const char *scope_job(void)
{
    const char *job = first_variable(
        (const char *const[]){"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_ENCLOSING_ID", NULL});
    if (job)
        return job;
    /* An instance that Flux did not launch, as with `srun flux start`, has no id and hides Slurm's
     * variables. The socket of the instance's broker on this node identifies such an instance. */
    const char *broker = getenv("FLUX_URI");
    if (span_starts(span_of(broker), span_of("local://")) && !strstr(broker, "/run/flux/"))
        return broker;
    return first_variable((const char *const[]){"FLUX_JOB_ID", NULL});
}

/* The innermost launcher's variable comes first: each launcher may run under any launcher later in
 * the list. */
const char *scope_rank(void)
{
    return first_variable((const char *const[]){"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                                "PMI_RANK", "FLUX_TASK_RANK", "SLURM_PROCID",
                                                NULL});
}

/* Returns the id of the first mount in a mountinfo file, or 0 if the file cannot be read. No two
 * namespaces have a mount with the same id. */
static long first_mount_id(const char *table)
{
    char line[16] = "";
    int fd = open(table, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t got = read(fd, line, sizeof line - 1);
    close(fd);
    if (got <= 0)
        return 0;
    return strtol(line, NULL, 10);
}

/* Compares mount ids, because only root may ask which namespace process 1 is in, whereas anyone may
 * read the mount table of process 1. */
bool scope_is_container(const struct file_namespace *files)
{
    return files->mounts > LAST_INITIAL_NAMESPACE &&
           first_mount_id("/proc/1/mountinfo") != first_mount_id("/proc/self/mountinfo");
}

uint64_t scope_id(const struct file_namespace *files)
{
    uint64_t hash = hash_bytes(HASH_SEED, (struct span){(const char *)files, sizeof *files});
    return hash_bytes(hash, span_of(scope_job()));
}
