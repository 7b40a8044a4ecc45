// Kernels that use GLM's unmodified headers. The tests look for the result of known(), 7001, in
// the compiled code.
//
// warmjit compile glm.cu --arch sm_90 --std-headers -I$GLM/include -- -default-device
#include <glm/glm.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>

extern "C" __global__ void turn(glm::vec4 *points, glm::vec3 axis, float angle)
{
    glm::mat4 back = glm::inverse(glm::rotate(glm::mat4(1), angle, glm::normalize(axis)));
    points[threadIdx.x] = back * (glm::angleAxis(angle, axis) * points[threadIdx.x]);
}

extern "C" __global__ void known(float *result)
{
    *result = glm::determinant(glm::mat2(100, 1, -1, 70));
}
