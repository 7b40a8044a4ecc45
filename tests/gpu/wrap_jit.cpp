// Tests a kernel that was wrapped at run time: loads the cubin that the argument names, and
// launches cuda_stamp in an oddly shaped grid. With no argument, prints the GPU's target. Exits
// with 77 if there is no GPU.
#include <fstream>
#include <iterator>
#include <string>

extern "C" {
#include "tests/gpu/driver.h"
}

#include "tests/gpu/wrap_boxes.hpp"

static bool run(const struct gpu &gpu, void *kernel, Case c)
{
    std::vector<unsigned> cells(c.count());
    size_t size = cells.size() * sizeof cells[0];
    uint64_t memory;
    int added = weight;
    void *arguments[] = {c.lo, c.hi, &memory, c.cells_lo, c.cells_hi, &added};
    int error = gpu.allocate(&memory, size);
    error = error ? error : gpu.upload(memory, cells.data(), size);
    error = error ? error : gpu.launch(kernel, 101, 3, 2, 32, 3, 2, 0, nullptr, arguments, nullptr);
    error = error ? error : gpu.download(cells.data(), memory, size);
    if (error)
        fprintf(stderr, "the driver returned %d\n", error);
    return !error && is_stamped(c, cells, 1);
}

int main(int argc, char **argv)
{
    struct gpu gpu;
    if (!gpu_open_cuda(&gpu))
        return 77;
    if (argc < 2)
        return puts(gpu.target) < 0;

    std::ifstream file(argv[1], std::ios::binary);
    std::string code{std::istreambuf_iterator<char>(file), {}};
    void *module, *kernel;
    if (gpu.load(&module, code.data()) || gpu.function(&kernel, module, "cuda_stamp")) {
        fprintf(stderr, "cannot load cuda_stamp from %s\n", argv[1]);
        return 1;
    }
    for (const Case &c : cases)
        if (!run(gpu, kernel, c))
            return 1;
}
