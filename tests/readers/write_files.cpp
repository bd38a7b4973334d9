// Writes, into the working directory, the files that check.py reads.
#include <impetus/io.hpp>

using namespace impetus;

int main() {
  const std::string hostile =
      "</script><img src=x onerror=\"document.title='run'\"> & {{data}} '\\ é";

  // Body 0 moves along x. The numbers of body 1 need all their digits.
  State<double, 3> state;
  state.add({.position = {-1, 0, 0}, .radius = 0.2});
  state.add({1.0 / 3, {0.1 + 0.2, -1e-300, 2.0 / 3}, {1e22 / 7, 5e-324, -0.0}, 1.0 / 7, 0.01});
  Recorder recorder{state, {{hostile, "", [](const auto& s) { return s.time() / 3; }}}};
  for (int k = 0; k <= 10; ++k) {
    state.set_time(k);
    state.set_position(0, {k / 5.0 - 1, 0, 0});
    recorder(state);
  }
  write_csv("table.csv", recorder);
  write_xyz("atoms.xyz", recorder, {"Ar"});
  const Plot plot{hostile,
                  time_axis(),
                  {hostile, hostile},
                  {{hostile, recorder.times(), recorder.positions(0).col(0)}}};
  write_svg("plot.svg", plot);
  write_html("page.html",
             {hostile, hostile, {{recorder, {.title = hostile, .names = {"", hostile}}}}, {plot}});

  State<double, 3> crowd;
  for (int i = 0; i < 1000; ++i) crowd.add({});
  Recorder film{crowd};
  for (int k = 0; k < 500; ++k) {
    crowd.set_time(k / 50.0);
    for (int i = 0; i < 1000; ++i) {
      const double r = 0.2 + i / 1000.0;
      const double angle = i + crowd.time() / r;
      crowd.set_position(i,
                         {r * std::cos(angle), 0.2 * std::sin(7 * i + angle), r * std::sin(angle)});
    }
    film(crowd);
  }
  write_html("crowd.html", {.title = "1,000 bodies", .animations = {{film}}});
}
