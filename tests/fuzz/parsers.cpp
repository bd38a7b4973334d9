// For libFuzzer: any bytes are either read or refused. The first byte chooses the parser.
#include <fstream>
#include <impetus/io.hpp>

using namespace impetus;

namespace {

using Plane = State<double, 2>;
using Sim = AnySimulation<double, 2>;

constexpr const char* scratch = "input";
enum Parser : std::uint8_t { csv, xyz, checkpoint_file, first_simulation };

Plane three_bodies() {
  Plane state;
  state.add({.mass = 1000, .radius = 0.1});
  state.add({.position = {1, 0}, .velocity = {0, 1}, .radius = 0.1, .species = 1});
  state.add({.position = {0, 2}, .radius = 0.1});
  return state;
}

/// Between them they have every section of a checkpoint.
std::vector<Sim> make_simulations() {
  const Plane state = three_bodies();
  const auto gravity = all_pairs(NewtonGravity{.G = 1e-3});
  const Adaptive<> adaptive{.max_steps = 50};
  std::vector<Sim> all;
  all.emplace_back(
      Simulation{state, gravity, WisdomHolman{.step = 0.1}, Collisions{.merge = true}});
  all.emplace_back(
      Simulation{state, neighbors(3.0, Hooke{.stiffness = 1}), Langevin{0.1, 1, 1, 7}});
  all.emplace_back(
      Simulation{state, gravity, adaptive, Collisions{.walls = {{{0, 1}, {0, -0.1}}}}});
  all.back().on({.when = [](const Plane& s) { return s.time() - 0.25; }});
  all.back().add_breakpoint(0.4);
  all.emplace_back(Simulation{state, rope(1, {0, 0}) + DryFriction{.kinetic = 0.1}, adaptive});
  Plane fueled = state;
  fueled.add_variable(1);
  all.emplace_back(Simulation{fueled, rate(0, [](const auto& s) { return -1e6 * s.variable(0); }),
                              Radau{.max_steps = 500}});
  return all;
}

const std::vector<Sim>& simulations() {
  static const std::vector<Sim> all = make_simulations();
  return all;
}

/// What was read must be written and read again alike.
template <class Read>
void read_twice(const Read& read, bool as_csv) {
  StateFile<Plane> file;
  try {
    file = read();
  } catch (const ReadError&) {
    return;
  }
  const Plane& state = file.states.back();
  if (as_csv) {
    CsvWriter{scratch, state}(state);
  } else {
    XyzWriter{scratch, state, {}, file.names}(state);
  }
  const Plane again = read().states.at(0);
  if (again.positions() != state.positions() || again.velocities() != state.velocities() ||
      again.masses() != state.masses() || again.box() != state.box())
    std::abort();
}

/// It goes past the checksum, which would stop nearly every input.
void restore_and_step(Sim sim, const std::string& sections) {
  try {
    detail::restore(sim, detail::ArchiveReader(sections, scratch));
    sim.step(2);
  } catch (const std::runtime_error&) {
    return;
  } catch (const std::invalid_argument&) {
    return;
  }
}

}  // namespace

/// Writes a good input for each parser into the folder `corpus`.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {  // NOLINT(*-naming)
  int count = 0;
  const auto seed = [&](int parser, const std::string& text) {
    std::ofstream(detail::joined("corpus/seed", count++), std::ios::binary)
        << static_cast<char>(parser) << text;
  };
  const auto saved = [] { return (std::ostringstream() << std::ifstream(scratch).rdbuf()).str(); };
  Plane state = three_bodies();
  state.add_variable(2);
  state.set_box({3, 4});
  state.pin(0);
  CsvWriter{scratch, state}(state);
  seed(csv, saved());
  seed(csv, "Title\n\"\";Mass (kg);x [m];vx (m/s);name\n0;1,5;2;3;\"a\"\"b\"\n");
  XyzWriter{scratch, state, {}, SpeciesNames{"Na+"}}(state);
  seed(xyz, saved());
  seed(xyz, "1\ntime = 2, it's\nC 1 2 0\n1\nLattice=[[1,0,0],[0,1,0],[0,0,1]]\nC 0 0 0\n");
  int parser = first_simulation;
  for (Sim sim : simulations()) {
    sim.advance_to(0.2);
    save_checkpoint(scratch, sim);
    seed(checkpoint_file, saved());
    seed(parser++, detail::read_sections(scratch));
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {  // NOLINT(*-naming)
  if (size == 0) return 0;
  const std::string text(bytes + 1, size - 1);
  const std::size_t parser = static_cast<unsigned char>(bytes[0]);
  if (parser >= first_simulation) {
    restore_and_step(simulations()[(parser - first_simulation) % simulations().size()], text);
    return 0;
  }
  std::ofstream(scratch, std::ios::binary) << text;
  if (parser == csv) read_twice([] { return read_csv<double, 2>(scratch); }, true);
  if (parser == xyz) read_twice([] { return read_xyz<double, 2>(scratch); }, false);
  if (parser != checkpoint_file) return 0;
  restore_and_step(simulations()[2], detail::sections_from_version_1(text));
  try {
    detail::read_sections(scratch);
  } catch (const CheckpointError&) {
    return 0;
  }
  return 0;
}
