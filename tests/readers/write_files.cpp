// Writes, into the working directory, the files that check.py reads. With the arguments
// FROM and TO, it reads one file and writes it as CSV instead.
#include <impetus/io.hpp>

using namespace impetus;

namespace {

void write_salt() {
  State<double, 2> salt;
  salt.add({.mass = 35, .position = {1, 1}, .velocity = {1, -2}, .charge = -1, .species = 1});
  salt.add({.mass = 23, .position = {2, 1}, .charge = 1, .pinned = true});
  salt.add({.mass = 4, .position = {3, 3}, .velocity = {0.5, 0}, .species = 2});
  salt.set_box({4, 5});
  salt.set_time(7.5);
  XyzWriter{"salt.xyz",
            salt,
            {{"stress", "", [](const auto&) { return 1.5; }},
             {"virial", "", [](const auto&) { return 2.5; }}},
            SpeciesNames{"Na+", "Cl-", "big bead"}}(salt);
}

/// Series and bodies that coincide, under long labels.
void write_twins() {
  State<double, 2> state;
  for (int i = 0; i < 6; ++i) state.add({});
  Recorder recorder{state};
  recorder(state);
  state.set_time(1);
  recorder(state);
  const Values t{0, 0.5, 1, 1.5, 2};
  const Values y{-1.2345e-3, -1.2348e-3, -1.2351e-3, -1.2354e-3, -1.2357e-3};
  const Animation heap{recorder, {.names = {"a", "b", "c", "d", "e", "f"}}};
  write_html(
      "twins.html",
      {.animations = {heap, heap, heap},
       .plots = {
           {"Twins", time_axis(), {"a long name of a value"}, {{"below", t, y}, {"above", t, y}}},
           {"Narrow", {"x"}, {"y"}, {{"", y, y}}}}});
}

void write_section() {
  std::vector<double> x, y;
  for (int row = 0; row < 300; ++row) {
    for (int column = 0; column < 300; ++column) {
      x.push_back(column / 299.0);
      y.push_back(row / 299.0);
    }
  }
  write_html("section.html", {.plots = {{"Section", {"x"}, {"y"}, {{"", x, y, Style::scatter}}}}});
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 3) {
    const auto file = std::string_view(argv[1]).ends_with(".xyz") ? read_xyz<double, 3>(argv[1])
                                                                  : read_csv<double, 3>(argv[1]);
    CsvWriter copy{argv[2], file.states[0]};
    for (const auto& state : file.states) copy(state);
    return 0;
  }
  write_salt();
  write_twins();
  write_section();
  write_svg("latin1.svg", {.title = "20 \xB0"
                                    "C \xED\xA0\x80 \xF0\x9D\x9C\x8B"});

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
  write_html("page.html", {hostile,
                           hostile,
                           {{recorder, {.title = hostile, .names = {"", hostile}}}},
                           {plot},
                           "s",
                           {{hostile, {{hostile}, {hostile}}}}});

  State<double, 3> crowd;
  for (int i = 0; i < 1000; ++i) crowd.add({});
  Recorder film{crowd};
  for (int k = 0; k < 500; ++k) {
    crowd.set_time(k / 50.0);
    for (int i = 0; i < 1000; ++i) {
      const double r = i == 0 ? 100 : 0.2 + i / 1000.0;
      const double angle = i + crowd.time() / r;
      crowd.set_position(i,
                         {r * std::cos(angle), 0.2 * std::sin(7 * i + angle), r * std::sin(angle)});
    }
    film(crowd);
  }
  write_html("crowd.html", {.title = "1,000 bodies", .animations = {{film}}});
}
