// A minimal AMReX configuration, enough to use AMReX's headers in a kernel. Put this directory
// before AMReX's own on the include path.
#define AMREX_SPACEDIM 3
#define BL_SPACEDIM 3
