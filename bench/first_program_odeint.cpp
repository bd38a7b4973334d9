// The README's first program, as one would write it with Boost.Odeint and Eigen.
#include <Eigen/Core>
#include <boost/numeric/odeint.hpp>
#include <boost/numeric/odeint/external/eigen/eigen.hpp>
#include <cstdio>

int main() {
  namespace odeint = boost::numeric::odeint;
  using Six = Eigen::Matrix<double, 6, 1>;
  const auto system = [](const Six& y, Six& slope, double /*t*/) {
    const Eigen::Vector3d x = y.head<3>();
    const Eigen::Vector3d spring = -50 * (x.norm() - 0.3) * x.normalized();
    slope << y.tail<3>(), (spring - 0.1 * y.tail<3>()) / 0.5 + Eigen::Vector3d(0, -9.8, 0);
  };
  Six y;
  y << -0.1, -0.1, -0.1, -0.1, 0.2, 0.4;
  using Stepper = odeint::runge_kutta4<Six, double, Six, double, odeint::vector_space_algebra>;
  odeint::integrate_const(Stepper(), system, y, 0.0, 10.0, 1e-3,
                          [](const Six& at, double t) { std::printf("%g %g\n", t, at.y()); });
}
