// All that AMReX's headers need for a kernel. Put this directory before AMReX's own.
#define AMREX_SPACEDIM 3
#define BL_SPACEDIM 3
