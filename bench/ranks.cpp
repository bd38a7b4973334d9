// Started by mpirun. Prints the seconds for an ensemble, and for ten steps of 8,192 bodies.
#include <crowds.hpp>
#include <impetus/impetus.hpp>
#include <impetus/parallel/mpi.hpp>

#include "pendulums.hpp"

using namespace impetus;

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const Ranks ranks;
  const auto report = [&](const char* name, const auto& run) {
    double least = 1e300;
    for (int k = 0; k < 9; ++k) {
      MPI_Barrier(MPI_COMM_WORLD);
      const double begin = MPI_Wtime();
      run();
      least = std::min(least, MPI_Wtime() - begin);
    }
    if (ranks.rank() == 0) std::printf("%s:%g\n", name, least);
  };

  State<double, 1, 1> start;
  start.add({.position = {pendulums::start}});
  const auto force = []<class S>(S amplitude) {
    return PendulumGravity{.g = 1, .length = 1} + ViscousDrag{.coefficient = 0.5} +
           PeriodicDrive<S>{.amplitude = {amplitude}, .angular_frequency = pendulums::frequency};
  };
  const auto forces = sweep(force, Eigen::VectorXd::LinSpaced(pendulums::count, 0.9, 1.5).eval());
  report("4096 pendulums", [&] {
    ensemble(ranks, start, forces, Adaptive{.tolerance = 1e-9}, pendulums::end,
             [](const auto& s) { return s.position(0)[0]; });
  });

  Simulation sim{crowds::plummer_sphere(8192),
                 all_pairs(ranks, NewtonGravity{.G = 1, .softening = 0.01}),
                 VelocityVerlet{.step = 0.01}};
  report("10 steps of all pairs, N = 8192", [&] { sim.step(10); });
  MPI_Finalize();
}
