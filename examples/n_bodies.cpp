// Four gravitating bodies: the force between each two, the net force on each, and their motion.
#include <impetus/io.hpp>
#include <numbers>

#include "checks.hpp"

using namespace impetus;

namespace {

const auto gravity = all_pairs(NewtonGravity{.G = 1});

/// It is printed too.
Page::Table table_of_forces(const auto& state) {
  const auto text = [](const auto& force) {
    const Eigen::IOFormat tuple(4, Eigen::DontAlignCols, "", ", ", "", "", "(", ")");
    return (std::ostringstream() << (force.array() + 0.0).format(tuple)).str();
  };
  auto few = state;
  while (few.size() > 12) few.remove(few.size() - 1);
  const auto forces = pair_forces(few, gravity);
  Page::Table table{"The force on body i from body j at the start, and the sum of each row",
                    {{""}}};
  for (Index i = 0; i < few.size(); ++i) {
    table.rows[0].push_back("j = " + std::to_string(i));
    table.rows.push_back({"i = " + std::to_string(i)});
    for (Index j = 0; j < few.size(); ++j) table.rows.back().push_back(text(forces(i, j)));
    table.rows.back().push_back(text(forces.net(i)));
  }
  table.rows[0].emplace_back("sum");
  if (few.size() < state.size()) table.title += ", among the first 12 bodies alone";
  std::puts(table.title.c_str());
  for (const auto& row : table.rows) {
    for (const std::string& cell : row)
      std::printf(&cell == row.data() ? "%8s" : "%22s", cell.c_str());
    std::puts("");
  }
  return table;
}

/// `n_bodies FILE [TIME]` moves the bodies of a CSV or XYZ file instead, in units in which G is 1.
int move_bodies_of(const std::filesystem::path& path, const char* duration) try {
  const auto file = path.extension() == ".xyz" || path.extension() == ".extxyz"
                        ? read_xyz<double, 3>(path)
                        : read_csv<double, 3>(path);
  const auto& start = file.states.back();
  Simulation sim{start, gravity, Adaptive{.tolerance = 1e-13}};
  Page page{.title = path.filename().string(), .time_unit = "", .tables = {table_of_forces(start)}};
  const double span = std::stod(duration);
  Recorder recorder{start};
  const Report report =
      sim.try_advance_to(start.time() + span, every(std::abs(span) / 700, recorder));
  std::printf("%s\nThe energy went from %.15g to %.15g.\n", report.message().c_str(),
              energy(start, gravity).total(), sim.energy().total());
  page.animations.push_back({recorder, {.trail = std::abs(span) / 7, .length_unit = ""}});
  write_html("n_bodies.html", page);
  return report.ok() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\nUsage: n_bodies [FILE [TIME]]\n", error.what());
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) return move_bodies_of(argv[1], argc > 2 ? argv[2] : "10");

  // Unit masses on a square that turns rigidly: each is pulled inward by 1/4 + 1/sqrt(2).
  const double pull = 0.25 + 1 / std::numbers::sqrt2;
  const double speed = std::sqrt(pull);
  State<double, 2> state;
  for (const Vec2& corner : {Vec2{1, 0}, Vec2{0, 1}, Vec2{-1, 0}, Vec2{0, -1}}) {
    state.add(
        {.position = corner, .velocity = speed * Vec2{-corner.y(), corner.x()}, .radius = 0.08});
  }
  Page page{
      .title = "Four bodies",
      .text =
          "The square turns rigidly, but is unstable: after one turn, one body is nudged by 1%.",
      .tables = {table_of_forces(state)}};

  Checks checks;
  const auto forces = pair_forces(state, gravity);
  bool antisymmetric = true;
  for (Index i = 0; i < forces.size(); ++i) {
    for (Index j = 0; j <= i; ++j) antisymmetric = antisymmetric && forces(i, j) == -forces(j, i);
  }
  checks.claim("The table is antisymmetric, so its diagonal is zero.", antisymmetric);
  checks.compare("net force on body 0, along x", forces.net(0).x(), -pull, 1e-15);

  std::puts("One turn later:");
  Simulation sim{state, gravity, Adaptive{.tolerance = 1e-13}};
  const double at_first = sim.energy().total();
  Recorder recorder{state};
  sim.advance_to(2 * std::numbers::pi / speed, every(0.02, recorder));
  checks.compare("x of body 0", sim.state().position(0).x(), 1, 1e-10);
  checks.compare("y of body 0", sim.state().position(0).y(), 0, 1e-10);
  checks.compare("energy", sim.energy().total(), at_first, 1e-11);
  checks.compare("angular momentum", angular_momentum(sim.state()), 4 * speed, 1e-11);

  sim.edit([](auto& s) { s.set_velocity(0, 1.01 * s.velocity(0)); });
  sim.advance_to(14, every(0.02, recorder));
  page.animations.push_back({recorder, {.trail = 2, .names = {"0", "1", "2", "3"}}});
  write_html("n_bodies.html", page);
  return checks.exit_code();
}
