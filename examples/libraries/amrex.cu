// Kernels that use AMReX's unmodified headers. The tests look for the result of known(), 7001, in
// the compiled code.
//
// warmjit compile amrex.cu --arch sm_90 --std-headers --wrap -I. -I$AMREX/include \
//     -- -std=c++20 -default-device
#include <AMReX_Array4.H>
#include <AMReX_Box.H>
#include <AMReX_IntVect.H>
#include <AMReX_Math.H>

using namespace amrex;

void DEVICE_LAUNCHABLE(smooth(int i, int j, int k, Array4<Real> const &out,
                              Array4<Real const> const &in, Box const &domain)) noexcept
{
    IntVect cell(i, j, k);
    if (grow(domain, -1).contains(cell))
        out(cell) = Math::powi<2>(in(i - 1, j, k) + in(i + 1, j, k)) * Math::pi<Real>();
}

extern "C" __global__ void known(float *result)
{
    Box box = grow(Box(IntVect(0), IntVect(9, 9, 68)), 1) & Box(IntVect(0), IntVect(9, 9, 99));
    *result = box.numPts() + Math::powi<0>(*result);
}
