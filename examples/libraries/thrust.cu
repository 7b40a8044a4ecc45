// Kernels that use Thrust's unmodified headers. The tests look for the result of known(), 7001, in
// the compiled code.
//
// warmjit compile thrust.cu --arch sm_90 --std-headers -- -default-device
#include <thrust/complex.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>

struct twice {
    __device__ int operator()(int i) const { return 2 * i; }
};

extern "C" __global__ void rotate(thrust::complex<float> *z, float angle)
{
    auto even = thrust::make_transform_iterator(thrust::make_counting_iterator(0), twice());
    thrust::make_permutation_iterator(z, even)[threadIdx.x] *= thrust::polar(1.f, angle);
}

extern "C" __global__ void known(float *result)
{
    thrust::complex<float> z(100, 1);
    *result = (z * thrust::complex<float>(*thrust::make_counting_iterator(70), -1)).real();
}
