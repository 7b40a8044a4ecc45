// Tests launches from host code: `warmjit wrap` turns the three calls of stamp() below into
// launches.
#include <cstdlib>

#include "wrap_boxes.hpp"
#include "wrap_stamp.cuh"

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(1);
    }
}

int main()
{
    cudaStream_t stream;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (const Case &c : cases) {
        std::vector<unsigned> cells(c.count());
        size_t size = cells.size() * sizeof cells[0];
        unsigned *device;
        check(cudaMalloc(&device, size));
        check(cudaMemset(device, 0, size));
        DEVICE_LAUNCH(stamp)(c.lo, c.hi, device, c.cells_lo, c.cells_hi, weight);
        check(cudaDeviceSynchronize());

        DEVICE_LAUNCH(stamp, stream)(c.lo, c.hi, device, c.cells_lo, c.cells_hi, weight);
#pragma gpu stream(stream)
        stamp(c.lo, c.hi, device, c.cells_lo, c.cells_hi, weight);
        check(cudaGetLastError());
        check(cudaMemcpyAsync(cells.data(), device, size, cudaMemcpyDeviceToHost, stream));
        check(cudaStreamSynchronize(stream));
        if (!is_stamped(c, cells, 3))
            return 1;
    }
}
