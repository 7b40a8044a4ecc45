// A kernel that uses the C++ standard library, which --std-headers supplies at run time:
//
//     warmjit compile examples/std_headers.cu --std-headers --arch sm_90 -o quantize.cubin
//     warmjit compile examples/std_headers.cu --std-headers --arch gfx90a -o quantize.hsaco
#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

template <class Integer> __device__ Integer saturate(float value)
{
    static_assert(std::is_integral<Integer>::value, "it rounds to whole numbers");
    using limits = std::numeric_limits<Integer>;
    return Integer(std::clamp<float>(std::rint(value), limits::min(), limits::max()));
}

extern "C" __global__ void quantize(std::int8_t *out, const float *in, float step, std::size_t count)
{
    assert(step > 0);
    std::size_t i = blockIdx.x * std::size_t(blockDim.x) + threadIdx.x;
    if (i < count)
        out[i] = std::isnan(in[i]) ? 0 : saturate<std::int8_t>(in[i] / step);
}
