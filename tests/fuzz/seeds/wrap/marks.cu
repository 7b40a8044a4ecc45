namespace n { struct S { int a; }; using T = S;
#pragma gpu_target
__device__ void f(const int *lo, const int *hi, double *u, const int u_lo[3], const int *u_hi, T t = {}) {}
}
extern "C" { void DEVICE_LAUNCHABLE(g(const int *lo, const int *hi, int (*p)(int))); }
void host() {
#pragma gpu stream(s)
    n::f(lo, hi, u, a, b);
    DEVICE_LAUNCH(g)(lo, hi, 0);
}
