#include "client/shim/sighted.h"

#include "client/lib/early_start.h"
#include "client/lib/sightings.h"
#include "client/lib/summary_directory.h"
#include "client/shim/frameworks.h"
#include "client/shim/toolchain.h"
#include "client/shim/vendors.h"
#include "common/skip.h"

static const struct vendor *vendor_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        if (vendors[i] && strcmp(vendors[i]->compiler->name, name) == 0)
            return vendors[i];
    return NULL;
}

void sighted_library(size_t row, const void *address)
{
    const struct sighting *sighting = &sightings[row];
    const char *summary = setting_text(SETTING_SUMMARY_DIR);
    if (summary)
        summary_directory_mark(summary, sighting->file_prefix);
    if (!sighting->starts_daemon || skip_includes(sighting->compiler) ||
        frameworks_flag_is_on(SETTING_DISABLE))
        return;
    const struct vendor *vendor = vendor_named(sighting->compiler);
    struct toolchain_spec spec = {0};
    if (!vendor || !toolchain_describe(vendor, address, &spec, &(struct error){0}))
        return;
    if (vendor->loads_companion_late)
        early_start(NULL);
    else
        early_start(&spec);
}
