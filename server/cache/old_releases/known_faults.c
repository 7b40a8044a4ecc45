#include "server/cache/old_releases/known_faults.h"

#include "server/cache/old_releases/first_release.h"
#include "server/cache/old_releases/second_release.h"

enum { FIRST_RELEASE_REVISION = 0 };

/* The release that wrote each old revision of the manifest. */
static const char *const releases[] = {"0.1", "0.2"};
_Static_assert(COUNT_OF(releases) == MANIFEST_REVISION, "each old revision needs its release");

bool known_fault_find(struct checked_manifest *checked, const struct requester *requester,
                      struct waiter *waiter, struct known_fault *fault)
{
    *fault = (struct known_fault){0};
    unsigned revision = checked_manifest_contents(checked)->revision;
    if (revision >= MANIFEST_REVISION)
        return true;
    bool is_first_release = revision == FIRST_RELEASE_REVISION;
    fault->release = releases[revision];
    fault->description = second_release_fault(requester->request, !is_first_release);
    if (fault->description || !is_first_release)
        return true;
    return first_release_fault(checked, requester, waiter, &fault->description);
}
