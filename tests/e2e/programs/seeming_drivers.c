/* Built as libcuda.so.1 and as libamdhip64.so, with just enough to make a driver and a GPU seem
 * present. */
#include <string.h>

int cuDriverGetVersion(int *version);
int cuGetProcAddress_v2(const char *name, void **function, int version, long flags, int *status);
int hipGetDevice(int *device);
int hipGetDevicePropertiesR0600(char *properties, int device);

int cuDriverGetVersion(int *version)
{
    *version = 13000;
    return 0;
}

int cuGetProcAddress_v2(const char *name, void **function, int version, long flags, int *status)
{
    (void)version, (void)flags;
    *function = strcmp(name, "cuDriverGetVersion") ? NULL : (void *)cuDriverGetVersion;
    if (status)
        *status = !*function;
    return 0;
}

int hipGetDevice(int *device)
{
    return *device = 0;
}

/* The real hiprtc also reads the target from this offset, so a wrong offset fails the tests. */
int hipGetDevicePropertiesR0600(char *properties, int device)
{
    enum { TARGET_OFFSET = 1160 };
    strcpy(properties + TARGET_OFFSET, "gfx90a:sramecc+:xnack-");
    return device;
}
