// Kernels that use Eigen's unmodified headers. The tests look for the result of known(), 7001, in
// the compiled code.
//
// warmjit compile eigen.cu --arch sm_90 --std-headers -I$EIGEN/include/eigen3 -- -default-device
#include <Eigen/Dense>

extern "C" __global__ void solve(float *matrix, float *vector)
{
    Eigen::Map<Eigen::Matrix3f> a(matrix);
    Eigen::Map<Eigen::Vector3f> b(vector);
    b = (a.inverse() * b).normalized().cross(a.col(0)) * a.array().abs().maxCoeff();
}

extern "C" __global__ void known(float *result)
{
    Eigen::Matrix2f a;
    a << 100, 1, -1, 70;
    *result = (a * Eigen::Matrix2f::Identity()).determinant();
}
