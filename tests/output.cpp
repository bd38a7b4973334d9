// The recorder, tables, plots, pages and the progress line. readers/ opens such files with other
// programs.
#include <fcntl.h>

#include <impetus/io.hpp>

#include "models.hpp"

namespace {

/// Two samples, between which body 0 is removed and body 2 added.
Recorder<Line> two_samples(const std::string& name = "first x", const std::string& unit = "m") {
  Line state = one_body(0.1, -2, 3);
  state.add({.position = {1.0 / 3}, .charge = -1e-300, .radius = 0.5});
  Recorder recorder{state, {{name, unit, [](const Line& s) { return x_of(s); }}}};
  recorder(state);
  state.remove(0);
  state.add({.position = {7}});
  state.set_time(0.25);
  recorder(state);
  return recorder;
}

std::string svg_of(const Plot& plot) {
  const ScratchFile file;
  write_svg(file.path, plot);
  return file.read();
}

}  // namespace

TEST_CASE("A recorder keeps the motion and its quantities, by the bodies' ids") {
  const auto recorder = two_samples();
  CHECK(recorder.times() == Vec2{0, 0.25});
  CHECK(recorder.positions(1) == Vec2{1.0 / 3, 1.0 / 3});
  CHECK(recorder.velocities(0)(0) == -2);
  CHECK(std::isnan(recorder.velocities(0)(1)));
  CHECK(recorder.values("first x") == Vec2{0.1, 1.0 / 3});
  CHECK_REFUSED("no quantity named \"y\"", recorder.values("y"));
  CHECK_REFUSED("no sample holds body 3", recorder.positions(3));
  CHECK_REFUSED("needs a name", two_samples(""));
}

TEST_CASE("CSV has every digit, in any locale") {
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Commas));
  const ScratchFile file;
  write_csv(file.path, two_samples());
  std::locale::global(before);
  CHECK(file.read() ==
        "time,body,mass,charge,radius,x,vx,first x (m),pinned,species,box x\n"
        "0,0,3,0,0,0.1,-2,0.1,0,0,0\n"
        "0,1,1,-1e-300,0.5,0.3333333333333333,0,0.1,0,0,0\n"
        "0.25,1,1,-1e-300,0.5,0.3333333333333333,0,0.3333333333333333,0,0,0\n"
        "0.25,2,1,0,0,7,0,0.3333333333333333,0,0,0\n");
}

TEST_CASE("A name in a table stays text, and cannot hide another column") {
  const ScratchFile file;
  write_csv(file.path, two_samples("=1+\"a\",b", ""));
  CHECK(holds(file.read(), ",vx,\"'=1+\"\"a\"\",b\",pinned"));
  write_xyz(file.path, two_samples("a=\"b\"\nc"), {"H e"});
  CHECK(holds(file.read(), " Time=0 a__b__c=0.1\nH 0.1 0 0 -2 0 0 3 0 0 0 3 -6 0 0 H%20e\nX "));
  CHECK_REFUSED("two columns would be named \"vx\"", write_csv(file.path, two_samples("vx", "")));
  CHECK(holds(file.read(), "H%20e"));
  write_xyz(file.path, two_samples("Time"));
  CHECK(holds(file.read(), " Time=0 Time_=0.1\n"));
}

TEST_CASE("A writer streams each sample, and says when it cannot") {
  const ScratchFile file;
  Simulation sim{one_body(0, 1), Model{}, ExplicitEuler{.step = 1}};
  CsvWriter csv{file.path, sim.state()};
  sim.advance_to(2, every(1, csv));
  CHECK(file.read().ends_with("\n1,0,1,0,0,1,1,0,0,0\n2,0,1,0,0,2,1,0,0,0\n"));
  XyzWriter full{"/dev/full", sim.state()};
  CHECK(holds(error_of<std::system_error>([&] { sim.advance_to(3, every(1, full)); }),
              "cannot write /dev/full"));
}

TEST_CASE("A plot places its points, and leaves gaps where it cannot") {
  // The axes run from 72 to 462 and from 262 to 32, with margins of 5% on y.
  const std::string svg = svg_of({"t",
                                  time_axis(),
                                  {"y", "m", true},
                                  {{"s", {0, 1, 2, 3, 4}, {1e-3, 1e8, 0, not_a_number, 1e19}}}});
  CHECK(holds(svg, "\"M72 251.5h0L169.5 147M462 42.45h0\""));
  CHECK(holds(svg, ">y (m)<"));
  CHECK(holds(svg, ">time (s)<"));
  CHECK(holds(svg, ">10<tspan dy=\"-5\" font-size=\"9\">15<"));
  CHECK_REFUSED("has 2 x, 1 y", svg_of({.series = {{"s", {0, 1}, {0}}}}));
  CHECK_REFUSED("use .col(axis)", Values{Eigen::Matrix2d::Zero()});
}

TEST_CASE("A plot has readable axes for any range") {
  const auto of = [](const Values& y) { return svg_of({.y = {"E"}, .series = {{"", {0, 1}, y}}}); };
  CHECK(holds(of({5 - 2e-12, 5 + 2e-12}), ">E - 5<"));
  CHECK(holds(of({5 - 2e-12, 5 + 2e-12}), ">-2e-12<"));
  CHECK(holds(of({0, 3e22}), ">1e22<"));
  for (const Values& y : {Values{1, 1}, Values{0, 0}, Values{-1e306, 1e306}, Values{1, 1 + 2e-16},
                          Values{infinity, not_a_number}}) {
    CHECK_FALSE((holds(of(y), "nan") || holds(of(y), "inf")));
  }
}

TEST_CASE("A long line is thinned without losing its peak") {
  Eigen::ArrayXd y = Eigen::ArrayXd::Zero(200'001);
  y(100'000) = 1;
  const std::string svg =
      svg_of({.x = time_axis(), .series = {{"", Eigen::ArrayXd::LinSpaced(200'001, 0, 1), y}}});
  CHECK(holds(svg, "L267 42.45L"));
  CHECK(holds(svg, "thinned"));
  CHECK(svg.size() < 300'000);
}

TEST_CASE("A long recording is thinned, and the page says so") {
  Line state = one_body(0, 0);
  Recorder recorder{state};
  CHECK_REFUSED("no sample", Animation{recorder});
  for (Index k = 1; k <= 50'001; ++k) {
    state.set_time(static_cast<double>(k));
    recorder(state);
    if (k <= 3 || k == Animation::most_frames) CHECK(Animation(recorder).frames() == k);
  }
  const ScratchFile file;
  write_html(file.path, {.animations = {{recorder}}});
  CHECK(holds(file.read(), "Thinned to 16668 of 50001 samples."));
  CHECK(holds(file.read(), ",49999,50001]"));
  CHECK_REFUSED("names body 4", Animation(recorder, {.rods = {{.body = 4}}}));
  recorder(one_body(0, 0));
  CHECK_REFUSED("turn back in time", Animation{recorder});
}

TEST_CASE("Progress shows on a terminal, is quiet in a log, and changes nothing") {
  Simulation sim{one_body(1, 0), Model{.stiffness = 1}, ExplicitEuler{.step = 0.25}};
  auto unwatched = sim;
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE((terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0));
  std::FILE* screen = std::fopen(ptsname(terminal), "w");
  sim.advance_to(1, Progress{.stream = screen, .refresh = 0});
  std::fclose(screen);
  std::string shown;
  for (char c = 0; read(terminal, &c, 1) == 1;) shown += c;
  close(terminal);
  CHECK(shown.starts_with("\r25.0%, t = 0.25, "));
  CHECK(holds(shown, "\r100.0%, t = 1, "));
  CHECK(holds(shown, " per second, 0 s left"));
  CHECK(shown.ends_with('\n'));

  std::FILE* log = std::tmpfile();
  sim.advance_to(2, Progress{.stream = log, .refresh = 0});
  CHECK(std::ftell(log) == 0);
  std::fclose(log);
  unwatched.advance_to(2);
  CHECK(x_of(sim.state()) == x_of(unwatched.state()));
}
