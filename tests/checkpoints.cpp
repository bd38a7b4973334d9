// Saving a simulation, and going on with the same bits.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <impetus/io/checkpoint.hpp>

#include "stepper_list.hpp"

namespace {

auto bits(const auto& sim) {
  const auto& s = sim.state();
  std::vector<double> all{s.time()};
  for (Index i = 0; i < s.size(); ++i) {
    for (const auto& vector : {s.position(i), s.velocity(i)})
      all.insert(all.end(), vector.begin(), vector.end());
  }
  return all;
}

/// An oscillator that is kicked for a while, with a rebound at x = -0.5.
template <class S>
auto eventful(const S& stepper) {
  Line state = one_body(1, 0, 2);
  state.add({.position = {0.3}, .velocity = {0.7}});
  Simulation sim{state, Model{.stiffness = 3, .drive = 1, .off = 6}, stepper};
  sim.on({.when = [](const Line& s) { return x_of(s) + 0.5; },
          .then = [](Line& s) { s.set_velocity(0, -s.velocity(0)); }});
  sim.on({.when = [](const Line& s) { return x_of(s, 1); }, .stop = true});
  return sim;
}

/// What tests/samples/version_1.checkpoint was saved from, at t = 2: a ball at rest on the floor
/// and one that still bounces. It keeps its place here for good.
auto sample() {
  Line state = one_body(0.25, 0);
  state.set_radius(0, 0.25);
  state.add({.mass = 1e-9, .position = {1.75}, .radius = 0.25});
  Simulation sim{state, UniformGravity{.acceleration = {-8}}, GaussLegendre{},
                 Collisions{.restitution = 1, .walls = {{.normal = {1}, .restitution = 0}}}};
  sim.on({.when = [](const Line& s) { return s.time() - 3.25; }, .stop = true});
  return sim;
}

std::string sample_text() {
  return (std::ostringstream() << std::ifstream(SAMPLES "/version_1.checkpoint").rdbuf()).str();
}

/// With a checksum that fits again.
std::string resealed(std::string text) {
  text.resize(text.rfind("checksum "));
  return text + "checksum " + std::to_string(detail::checksum(text)) + "\n";
}

/// The message with which a text is refused, after checking that the simulation is untouched.
std::string refusal(const std::string& text, auto sim) {
  const ScratchFile file;
  file.write(text);
  const auto before = bits(sim);
  std::string said = error_of<CheckpointError>([&] { load_checkpoint(file.path, sim); });
  if (said != "nothing was thrown") CHECK(bits(sim) == before);
  return said;
}

}  // namespace

TEST_CASE_TEMPLATE("A loaded simulation goes on with the same bits", S, ALL_STEPPERS) {
  const ScratchFile file;
  const auto finish = [](auto& sim) {
    std::int64_t events = 0;
    while (sim.state().time() < 9) events += sim.advance_to(9).events;
    return std::pair(bits(sim), events);
  };
  const S stepper = Adapts<S> ? accurate<S>() : at_step<S>(0.01);
  // Before the first step, between two steps, and at an event that has just stopped the run.
  for (const int steps : {0, 3, 100'000}) {
    auto sim = eventful(stepper);
    sim.add_breakpoint(6);
    sim.step(steps);
    save_checkpoint(file.path, sim);
    auto loaded = eventful(stepper);
    loaded.step(1);
    load_checkpoint(file.path, loaded);
    CHECK(bits(loaded) == bits(sim));
    CHECK(finish(loaded) == finish(sim));
  }
}

TEST_CASE("200 steps of an orbit are 100, a save, a load and 100 more") {
  const auto orbit = [] {
    State<double, 2> state;
    state.add({.position = {0.5, 0}, .velocity = {0, std::sqrt(3)}});
    return Simulation{state, tether(0, {0, 0}, NewtonGravity{.G = 1})};
  };
  const ScratchFile file;
  auto whole = orbit();
  auto first = orbit();
  auto second = orbit();
  whole.step(200);
  first.step(100);
  save_checkpoint(file.path, first);
  load_checkpoint(file.path, second);
  second.step(100);
  CHECK(bits(second) == bits(whole));
}

TEST_CASE("Checkpoints from within a run resume it, with resting contacts too") {
  const ScratchFile file;
  auto sim = sample();
  sim.advance_to(3, checkpoint_every(0.7, file.path, sim));
  auto loaded = sample();
  load_checkpoint(file.path, loaded);
  CHECK(loaded.state().time() == near(2.6, 0.4));
  loaded.advance_to(3);
  CHECK(bits(loaded) == bits(sim));
  const Watcher<Line> save = [&](const Line&) { save_checkpoint(file.path, sim); };
  CHECK(
      holds(error_of<std::logic_error>([&] { sim.step(1, each_step(save)); }), "checkpoint_every"));
}

TEST_CASE("Checkpoints fall on multiples of their interval, however short the calls") {
  const ScratchFile file;
  const auto build = [] {
    return Simulation{one_body(1, 0), Model{.stiffness = 1}, Rk4{.step = 0.25}};
  };
  auto sim = build();
  auto loaded = build();
  for (int t = 1; t <= 52; ++t) sim.advance_to(t, checkpoint_every(5, file.path, sim));
  load_checkpoint(file.path, loaded);
  CHECK(loaded.state().time() == 50);
  for (int t = 51; t >= 37; --t) sim.advance_to(t, checkpoint_every(5, file.path, sim));
  load_checkpoint(file.path, loaded);
  CHECK(loaded.state().time() == 40);
}

TEST_CASE("Saving keeps a link and a file's permissions, and writes into a pipe") {
  namespace fs = std::filesystem;
  const ScratchFile target;
  const ScratchFile link;
  const ScratchFile pipe;
  auto sim = sample();
  fs::create_symlink(target.path.filename(), link.path);
  save_checkpoint(link.path, sim);
  fs::permissions(target.path, fs::perms::owner_read | fs::perms::owner_write);
  sim.step();
  save_checkpoint(link.path, sim);
  CHECK(fs::is_symlink(link.path));
  CHECK(fs::status(target.path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));

  REQUIRE(mkfifo(pipe.path.c_str(), 0600) == 0);
  const int reader = open(pipe.path.c_str(), O_RDONLY | O_NONBLOCK);
  save_checkpoint(pipe.path, sim);
  std::string text(4096, ' ');
  text.resize(std::max<ssize_t>(0, read(reader, text.data(), text.size())));
  close(reader);
  CHECK(fs::is_fifo(pipe.path));
  CHECK(text == target.read());
}

TEST_CASE("A force follows bodies that were removed before the save") {
  const auto chain = [] {
    State<double, 1, 3> state;
    for (const double x : {0, 1, 3}) state.add({.position = {x}});
    return Simulation{state, bonds({{0, 1}, {1, 2}}, Hooke{.stiffness = 1}),
                      ExplicitEuler{.step = 1}};
  };
  const ScratchFile file;
  auto sim = chain();
  sim.edit([](auto& s) { s.remove(0); });
  save_checkpoint(file.path, sim);
  auto loaded = chain();
  load_checkpoint(file.path, loaded);
  loaded.step();
  CHECK(loaded.state().id(0) == 1);
  CHECK(loaded.state().velocities() == Vec2{2, -2});

  save_checkpoint(file.path, chain());
  load_checkpoint(file.path, loaded);
  loaded.step();
  CHECK(loaded.state().velocities() == Vec3{1, 1, -2});
}

TEST_CASE("A checkpoint of version 1 still loads, with either kind of line end") {
  std::string windows;
  for (const char c : sample_text()) windows += c == '\n' ? "\r\n" : std::string(1, c);
  for (const std::string& text : {sample_text(), windows}) {
    const ScratchFile file;
    file.write(text);
    auto sim = sample();
    load_checkpoint(file.path, sim);
    CHECK(sim.state().time() == 2);
    CHECK(sim.advance_to(9).stopped_by == 0);
    // The light ball falls 1 m in 0.5 s, and was at the top at t = 3.
    CHECK(x_of(sim.state(), 0) == near(0.25, 1e-9));
    CHECK(x_of(sim.state(), 1) == near(1.5, 1e-6));
  }
  CHECK(detail::checksum("123456789") == 0xCBF43926);
}

TEST_CASE_TEMPLATE("A checkpoint of version 1 loads, for each stepper of that release", S,
                   ExplicitEuler<>, SemiImplicitEuler<>, VelocityVerlet<>, Rk4<>, Dopri5<>,
                   Dop853<>, Rkn12<>, GaussLegendre<>, Symplectic4<>, Symplectic6<>, Symplectic8<>,
                   Adaptive<>) {
  // x = cos t, saved one step after t = 1.
  Simulation sim{one_body(0, 0), Model{.stiffness = 1}, accurate<S>()};
  load_checkpoint(detail::joined(SAMPLES "/version_1/", S::name, ".checkpoint"), sim);
  CHECK(sim.state().time() > 1);
  sim.advance_to(4);
  CHECK(x_of(sim.state()) == near(std::cos(4), accuracy<S>));
}

TEST_CASE("A checkpoint of each version brings its grid, list, breakpoint and event") {
  // Two bodies swing about their middle, and from t = 3 both are pushed. Saved after 33 steps.
  Line state;
  for (const double x : {0, 1}) state.add({.position = {x}});
  const auto force = neighbors(9, Hooke{.stiffness = 0.5}) +
                     per_body([](const auto& b) { return select(b.time < 3, 0.0, 2.0); });
  for (const char* path :
       {SAMPLES "/version_1_list.checkpoint", SAMPLES "/version_2_list.checkpoint"}) {
    Simulation sim{state, force, Symplectic6{.step = 0.03}};
    sim.on({.when = [](const Line& s) { return s.time() - 4; }, .stop = true});
    load_checkpoint(path, sim);
    CHECK(sim.step().force_evaluations == 11);  // A restart would take one more.
    CHECK(sim.state().time() == 34 * 0.03);
    CHECK(sim.advance_to(9).stopped_by == 0);
    CHECK(x_of(sim.state()) == near(1.5 - std::cos(4) / 2, 1e-12));
  }
}

TEST_CASE("A file that does not fit is refused by its cause, and changes nothing") {
  const std::string good = sample_text();
  const auto with = [&](const std::string& from, const std::string& to) {
    return refusal(resealed(std::string(good).replace(good.find(from), from.size(), to)), sample());
  };
  CHECK(holds(refusal("time,body\n0,0\n and so on", sample()), "not a checkpoint"));
  CHECK(holds(with("checkpoint 1", "checkpoint 3"), "its format is version 3"));
  CHECK(holds(with("53 bits", "24 bits"),
              "precision is \"24 bits\", but the simulation's is \"53 bits\""));
  CHECK(holds(with("dimensions 1", "dimensions 3"), "number of dimensions"));
  CHECK(holds(with("GaussLegendre", "Rkn12"), "its stepper is \"Rkn12 tolerance 1e-10\""));
  CHECK(holds(with("state 2 2 2", "state 2 2 999999999999999"), "claims 999999999999999 bodies"));
  CHECK(holds(with("body 0 1", "body 0 -1"), "mass of body 0 is -1"));
  CHECK(holds(with("force -8", "force -9"), "another force"));
  CHECK(holds(with("events [0]", "events []"), "list of events"));
  auto soft = eventful(GaussLegendre{});
  soft.off(1);
  CHECK(holds(refusal(good, soft), "rule for collisions"));
  auto sim = sample();
  CHECK(holds(error_of<std::system_error>([&] { load_checkpoint("no/such/file", sim); }),
              "cannot open no/such/file"));
}

TEST_CASE("Every truncation and every changed byte is noticed") {
  const std::string good = sample_text();
  const auto sim = sample();
  for (std::size_t k = 0; k < good.size(); ++k) {
    CHECK(holds(refusal(good.substr(0, k), sim), "truncated"));
    std::string changed = good;
    changed[k] = static_cast<char>(changed[k] ^ 1);
    CHECK(holds(refusal(changed, sim), "cannot load"));
  }
}

TEST_CASE("Fuzzed files with a good checksum are refused, or load and run" * slow) {
  const std::array words{"0",      "1",   "-1",  "7", "1e308", "-1e308",
                         "1e-320", "nan", "inf", "",  "x",     "9223372036854775807",
                         "\n"};
  const ScratchFile file;
  auto saved = sample();
  saved.advance_to(2);
  save_checkpoint(file.path, saved);
  const std::array versions{sample_text(), file.read()};
  std::mt19937 random(7);
  int refused = 0;
  int loaded = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = versions[trial % 2];
    for (int change = 0; change <= trial % 3; ++change) {
      const std::size_t from =
          text.find_first_of(" \n", random() % (text.rfind("\nchecksum") - 30)) + 1;
      text.replace(from, text.find_first_of(" \n", from) - from, words[random() % words.size()]);
    }
    if (!holds(text, "\nchecksum ")) continue;
    file.write(resealed(text));
    auto sim = sample();
    if (error_of<CheckpointError>([&] { load_checkpoint(file.path, sim); }) !=
        "nothing was thrown") {
      ++refused;
      continue;
    }
    ++loaded;
    error_of<std::exception>([&] { sim.step(3); });
    CHECK(std::ranges::all_of(bits(sim), [](double x) { return std::isfinite(x); }));
  }
  CHECK(refused > 1000);
  CHECK(loaded > 200);
}

TEST_CASE("A full disk is reported, and leaves the old checkpoint") {
  const ScratchFile file;
  auto sim = sample();
  save_checkpoint(file.path, sim);
  const std::string old = file.read();
  sim.step();
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit tight{100, limit.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const std::string said = error_of<std::system_error>([&] { save_checkpoint(file.path, sim); });
  setrlimit(RLIMIT_FSIZE, &limit);
  CHECK(holds(said, "cannot write " + file.path.string()));
  CHECK(file.read() == old);
  CHECK_FALSE(std::filesystem::exists(file.path.string() + ".partial"));
}

TEST_CASE("A process that is killed while it saves leaves a whole checkpoint") {
  const ScratchFile file;
  auto sim = sample();
  save_checkpoint(file.path, sim);
  for (int trial = 0; trial < 40; ++trial) {
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
      while (true) save_checkpoint(file.path, sim);
    }
    usleep(500 + 97 * trial);
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    CHECK_NOTHROW(load_checkpoint(file.path, sim));
  }
  std::filesystem::remove(file.path.string() + ".partial");
}
