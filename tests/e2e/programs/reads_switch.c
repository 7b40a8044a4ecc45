/* Stands in for PyTorch's libc10.so, which reads the switch of the kernel cache with getenv(). */
#include <stdlib.h>

const char *read_switch(void);
const char *read_switch(void)
{
    return getenv("USE_PYTORCH_KERNEL_CACHE");
}
