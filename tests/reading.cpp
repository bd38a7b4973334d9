// CSV and XYZ files, read: our own, and those of people and of other programs.
#include <impetus/io/tables.hpp>

#include "support.hpp"

namespace {

using Names = std::vector<std::string>;

template <int Dim = 3>
auto from_csv(const std::string& text, const ReadOptions& options = {}) {
  const ScratchFile file;
  file.write(text);
  return read_csv<double, Dim>(file.path, options);
}

template <int Dim = 3>
auto from_xyz(const std::string& text, const ReadOptions& options = {}) {
  const ScratchFile file;
  file.write(text);
  return read_xyz<double, Dim>(file.path, options);
}

/// All of a state, with every bit.
template <class S>
std::string spelled(const S& state) {
  std::ostringstream out;
  out << std::hexfloat << state.time();
  for (const auto length : state.box()) out << ' ' << length;
  for (const auto value : state.variables()) out << " variable " << value;
  for (Index i = 0; i < state.size(); ++i) {
    out << '\n' << state.id(i) << ' ' << state.species(i) << ' ' << state.pinned(i);
    for (const auto value : {state.mass(i), state.charge(i), state.radius(i)}) out << ' ' << value;
    for (int axis = 0; axis < S::dimensions; ++axis)
      out << ' ' << state.position(i)[axis] << ' ' << state.velocity(i)[axis];
  }
  return out.str();
}

struct Mistake {
  std::string text;
  const char* words;
};

}  // namespace

TEST_CASE_TEMPLATE("Whatever the writers write reads back with the same bits", S, Space,
                   State<float, 2>) {
  using T = typename S::Value;
  using Limits = std::numeric_limits<T>;
  S state = random_state<S>(4);
  const auto at = [](const S& s) { return s.time(); };
  Recorder recorder{state,
                    {{"variable 2", "", at},
                     {"Vz", "", at},
                     {"species", "", at},
                     {"x", "m", at},
                     {"a,\"b\"\nc", "", at}}};
  std::vector<std::string> right;
  const auto sample = [&] {
    recorder(state);
    right.push_back(spelled(state));
  };
  const auto along = [](int axis, T length) { return (length * S::Vector::Unit(axis)).eval(); };
  sample();
  state.remove(0);
  state.pin(1);
  state.set_species(0, 5);
  state.set_box(along(1, T(1) / 3));
  state.add_variable(T(0.1));
  sample();
  state.add({Limits::max(), along(0, -Limits::max()), along(0, 4), Limits::denorm_min()});
  state.add({.mass = 0,
             .position = along(0, Limits::max()),
             .velocity = along(1, 1),
             .species = 9'999'999});
  state.add_variable(-7);
  state.set_time(1e9 + 0.1);
  sample();
  while (state.size() > 0) state.remove(0);
  sample();
  state.add({});
  state.set_time(-1);
  sample();

  const ScratchFile file;
  write_csv(file.path, recorder);
  const auto table = read_csv<T, S::dimensions>(file.path);
  write_xyz(file.path, recorder);
  const auto blocks = read_xyz<T, S::dimensions>(file.path);
  for (const auto* found : {&table, &blocks}) {
    REQUIRE(found->states.size() == right.size());
    for (std::size_t k = 0; k < right.size(); ++k) CHECK(spelled(found->states[k]) == right[k]);
    CHECK(found->extras[4].at("Vz") == Names{"-1"});
  }
  CHECK(table.extras[0].at("a,\"b\"\nc").size() == 4);
}

TEST_CASE("Names pass through an XYZ file, by species or by body") {
  Space state = random_state<Space>(3);
  const ScratchFile file;
  const auto written = [&](const auto& names) {
    XyzWriter{file.path, state, {}, names}(state);
    return read_xyz<double, 3>(file.path);
  };
  const auto by_body = written(Names{"Na+", "a b%20é", "Na+"});
  CHECK(by_body.names == Names{"Na+", "a b%20é"});
  CHECK(by_body.states[0].species(1) == 1);
  CHECK(by_body.states[0].species(2) == 0);
  CHECK((holds(file.read(), "\nNa ") && holds(file.read(), "\nX ")));

  state.set_species(0, 2);
  const auto by_species = written(SpeciesNames{"Ar", "He", "Kr"});
  CHECK(by_species.names == Names{"Ar", "", "Kr"});
  CHECK(spelled(written(by_species.names).states[0]) == spelled(state));
  CHECK(holds(file.read(), "\nKr "));
  Space plain = state;
  plain.set_species(0, 0);
  {
    XyzWriter writer{file.path, state};
    writer(state);
    writer(plain);
  }
  CHECK(spelled(read_xyz<double, 3>(file.path).states[1]) == spelled(plain));
  CHECK(written(Names{"H", "O", "C"}).extras[0].at("species_name") == Names{"H", "O", "C"});
}

TEST_CASE("The tables of the first release still open") {
  const auto table = from_csv<1>(
      "time,body,mass,charge,radius,x,vx,energy (J)\n0,0,3,0,0,0.1,-2,6\n0.25,0,3,0,0,-0.4,-2,6\n");
  CHECK(table.states.at(1).position(0)[0] == -0.4);
  CHECK(table.extras[1].at("energy (J)") == Names{"6"});
  const auto blocks = from_xyz<1>(
      "1\nProperties=species:S:1:pos:R:3:velo:R:3:masses:R:1:charge:R:1:radius:R:1:id:I:1 "
      "Lattice=\"4 0 0 0 0 0 0 0 0\" pbc=\"T F F\" Time=0.25\nAr 0.1 0 0 -2 0 0 3 5 6 7\n");
  State<double, 1> right;
  for (int i = 0; i < 8; ++i) right.add({3, {0.1}, {-2}, 5, 6});
  for (int i = 0; i < 7; ++i) right.remove(0);
  right.set_box({4});
  right.set_time(0.25);
  CHECK(spelled(blocks.states[0]) == spelled(right));
}

TEST_CASE("A CSV file gives the same state however it was saved") {
  Space right;
  right.add({.mass = 1.5, .position = {-25, 0, 0}, .velocity = {0, 7.25e-6, 0}});
  right.add({.mass = 2000, .position = {0.5, 0, 0}, .pinned = true});
  for (const char* text : {
           "mass,x,vy,pinned\n1.5,-25,7.25e-6,0\n2000,0.5,0,1",
           "\xEF\xBB\xBFpinned,vy,x,m\r\nFALSE,7.25E-06,-2.5E+01,+1.5\r\nTRUE,0,.5,2D3\r\n\r\n",
           "mass,x,vy,pinned\r1.5,\xE2\x88\x92"
           "25,7.25e-6,\r2000,0.5,0,yes\r",
           "sep=;\nMass (kg);X [m];V_y (m/s);Pinned\n1,500;-25;7,25E-06;0\n2000;0,5;0;1\n",
           "The 5\" "
           "\"bodies\",,,\n,,,\nmass,x,vy,pinned,,\n,,,\n1.5,-25,7.25e-6,0,,\n2000,0.5,0,1\n",
           "\"\",\"mass\",\"x\",\"vy\",\"pinned\"\n\"a\",\"1,5\",-25,\"7,25e-6\",0\nb,2000,\"0,5\","
           "0,1",
           "mass\tx\tvy\tpinned\n1,5\t-25\t7,25e-6\t0\n2000\t0,5\t0\t1\n",
           "# x and y of two\n# mass x vy pinned\n 1.5  -25 7.25e-6 0.0\n# so\n2e3 0.5 0 1.0e+00\n",
           "body , mass , x , vy , pinned\n1, 2000, 0.5, 0, 1\n0, 1.5, -25, 7.25e-6, 0\n",
           "mass,x,vy,pinned\n1.5,-25,7.25e-6,0\nmass,x,vy,pinned\n2000,0.5,0,1\n",
       }) {
    CAPTURE(std::string(text));
    const auto file = from_csv(text);
    CHECK(file.states.size() == 1);
    CHECK(spelled(file.states[0]) == spelled(right));
  }
}

TEST_CASE("A CSV file has frames, names, and columns of its own") {
  const auto file = from_csv("name,time,pos,note\nSun,0,1,a\nEarth,0,2,b\nEarth,1,3,\n",
                             {.columns = {{"pos", "y"}, {"note", ""}}, .species = {"Earth"}});
  REQUIRE(file.states.size() == 2);
  CHECK(file.names == Names{"Earth", "Sun"});
  CHECK(file.states[0].species(0) == 1);
  CHECK(file.states[1].time() == 1);
  CHECK(file.states[1].position(0) == Vec3{0, 3, 0});
  CHECK(file.extras[0].at("note") == Names{"a", "b"});
  CHECK(holds(
      error_of<ReadError>([] { from_csv("x (km),U (m/s)\n1,2", {.columns = {{"u", "vx"}}}); }),
      "units"));
  CHECK(from_csv("species,x\n2,0\n").states[0].species(0) == 2);
  CHECK(from_csv("species,x\ne,0\n").names == Names{"e"});
  CHECK(from_csv("time,variable 1,variable 0\n0,1,2\n0,1,2\n").states.at(1).variables() ==
        Vec2{2, 1});
}

TEST_CASE("A bad CSV file is refused with its line and the cause") {
  for (const Mistake& bad : std::initializer_list<Mistake>{
           {"", "no header"},
           {"x,y\n", "ends before its first frame"},
           {"a,b\n1,2\nx,y\n3,4\n", "line 1: the names in \"a,b\" are not known"},
           {"x,velocity_x\n1,2\n", "line 1: the column \"velocity_x\" is unknown"},
           {"x,X\n1,2\n", "\"x\" and \"X\" give the same"},
           {"x (km),vx (m/s)\n1,2\n", "units of \"x (km)\" and \"vx (m/s)\" differ"},
           {"x,y\n1,2\n\n3\n", "line 4: it has 1 cells"},
           {"name,x\na,1\nTotal,1\n", "line 3: it is a row of totals"},
           {"x,y\n1,5,2\n", "Do its numbers hold commas?"},
           {"name,x,box x\nSun,1,4\nEarth,,4\n", "line 3: \"x\" is empty"},
           {"name,time,x\na,0,0\na,1,0\nb,0,0\n", "line 4: the time turns back"},
           {"name,x\n#Moon,1\n", "put a space after the #"},
           {"x,y\n1,\n", "line 2: \"y\" is empty"},
           {"x,y\n1,2 m\n", "\"y\" is \"2 m\", which is not a finite number"},
           {"x,y\n1,nan\n", "not a finite number"},
           {"x,y\n1,1e999\n", "not a finite number"},
           {"x,y\n\"1,234\",2\n", "may separate thousands or decimals"},
           {"x;y\n1,5;1.234\n", "may separate thousands or decimals"},
           {"x,y\n1,\"2\n3,4\n", "line 2: a quotation mark opens"},
           {"x,z\n1,0\n1,2\n", "line 3: \"z\" is \"2\" along z, which a state of 2 dimensions"},
           {"mass,x\n-1,0\n1,0\n", "line 2: mass of body 0 is -1"},
           {"body,x\n1,0\n1,0\n", "line 3: body 1 is in this frame twice"},
           {"body,x\nSun,0\n", "must be a whole number"},
           {"x,pinned\n0,2\n", "must be 1 or 0"},
           {"x,variable 7\n0,0\n", "without a gap"},
           {"x,box x\n0,4\n0,5\n", "line 3: \"box x\" is \"5\", but belongs to the whole frame"},
           {"time,body,x\n0,0,0\n1,0,0\n0,1,0\n1,1,0\n", "line 4: the time turns back"},
           {std::string("\xFF\xFEx\0", 4), "UTF-16"},
           {std::string("PK\3\4\0\0", 6), "no text in UTF-8"}}) {
    const std::string said = error_of<ReadError>([&] { from_csv<2>(bad.text); });
    CHECK_MESSAGE(holds(said, bad.words), said);
  }
}

TEST_CASE("Plain XYZ has frames of any size, in any locale") {
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Commas));
  const auto file = from_xyz(
      " 2\r\n\r\nC 1.5 -2.5E+01 7.25e-06\r\nH\t0 0 1\r\n"
      "3\n i = 1, time = 0.5, it's \"done\nH 0 0 0\nO 1 0 0\nC 2 0 0\n\n\n");
  std::locale::global(before);
  REQUIRE(file.states.size() == 2);
  CHECK(file.states[0].position(0) == Vec3{1.5, -25, 0.00000725});
  CHECK(file.states[0].box() == Vec3::Zero());
  CHECK(file.names == Names{"C", "H", "O"});
  CHECK(file.states[1].species(1) == 2);
  CHECK(file.states[1].time() == 0.5);
  CHECK(from_xyz("1\n\nC 0 0 0 7\n", {.columns = {{"5", "charge"}}}).states[0].charge(0) == 7);
}

TEST_CASE("Extended XYZ is read as other programs write it") {
  const auto box = [](const std::string& keys) {
    return from_xyz("1\n" + keys + "\nC 0 0 0\n").states[0].box();
  };
  CHECK(box("Lattice=\"4 0 0 0 5 0 0 0 6\"") == Vec3{4, 5, 6});
  CHECK(box("note= Lattice=\"4 5 6\"") == Vec3{4, 5, 6});
  CHECK(from_xyz("0\nLattice={1 1 1} Time=1,5\n").states[0].time() == 1.5);
  CHECK(box("lattice = [[4, 0, 0], [3e-16, 5, 0], [1, 1, 6]] pbc=[T, True, F]") == Vec3{4, 5, 0});
  CHECK(box("note=\"Lattice=\\\"x\" Lattice={4 5 6} pbc=F") == Vec3::Zero());

  // ASE leaves out the masses of the elements.
  const auto file = from_xyz(
      "2\nProperties=species:S:1:pos:R:3:move_mask:L:1:momenta:R:3:initial_charges:R:1:forces:R:3 "
      "energy=-3.5\nNa 0 0 0 T 22.98976928 45.97953856 0 1 7 8 9\nCl 2 0 0 F 0 0 0 -1 0 0 0\n");
  const Space& salt = file.states[0];
  CHECK(salt.velocity(0) == Vec3{1, 2, 0});
  CHECK(salt.mass(1) == 35.45);
  CHECK((salt.pinned(1) && !salt.pinned(0)));
  CHECK(salt.charge(1) == -1);
  CHECK(file.extras[0].at("forces")[0] == "7 8 9");
  CHECK(file.extras[0].at("energy") == Names{"-3.5"});
}

TEST_CASE("A bad XYZ file is refused with its line and the cause") {
  const std::string moving = "1\nProperties=species:S:1:pos:R:3:velo:R:3:masses:R:1:momenta:R:3\n";
  for (const Mistake& bad : std::initializer_list<Mistake>{
           {"\n", "ends before its first frame"},
           {"1", "where a comment must follow"},
           {"1e12\n\nC 0 0 0\n", "line 1: a frame begins with its count"},
           {"1000000000000\n\nC 0 0 0\n", "line 3: the frame ends after 1 bodies, but line 1"},
           {"2\n\nC 0 0 0\n1\n\nC 0 0 0\n", "line 4: the frame ends after 1 bodies"},
           {"1\n\nC 0 0 0\nC 0 0 0\n", "Is the count in line 1 too low?"},
           {"2\n\nC 0 0 0\nC 0 0\n", "line 4: it has 3 columns, but its frame has 4"},
           {"1\n\nC 0 0 0 1 2 3\n", "line 3: the column \"5\" is unknown"},
           {"0\nLattice=\"3 0 0 0 3 0 0 0.03.5\"\n", "line 2: \"Lattice\" is \"0.03.5\""},
           {"0\nLattice=\"3 0 0 0 3 0 0 0\"\n", "Lattice has 8 numbers"},
           {"0\nLattice=\"3 0 0 1 3 0 0 0 3\"\n", "slanted"},
           {"0\nLattice=\"3 0 0 0 3 0 0 0 3\n", "none closes it"},
           {"0\npbc=\"T T T\"\n", "no Lattice gives its length"},
           {"0\nTime=1 time=2\n", "twice"},
           {"0\nProperties=pos:R\n", "name:type:width"},
           {"0\nProperties=pos:R:4\n", "cannot be 4 wide"},
           {"0\nProperties=pos:R:3:forces:R:99999999999\n", "1 to 1,000,000"},
           {"0\nProperties=pos:R:3:speed:R:3\n", "\"speed\" is unknown"},
           {"0\nProperties=species:S:1\n", "no column \"pos\""},
           {"1\nProperties=pos:R:3:momenta:R:3\n0 0 0 1 0 0\n", "neither a mass nor an element"},
           {moving + "C 0 0 0 1 0 0 2 4 0 0\n", "velocities and momenta disagree"}}) {
    const std::string said = error_of<ReadError>([&] { from_xyz(bad.text); });
    CHECK_MESSAGE(holds(said, bad.words), said);
  }
  CHECK(holds(error_of<std::system_error>([] { read_xyz<double, 3>("no such file"); }),
              "cannot open no such file"));
}

TEST_CASE("A reader gives the frames before a damaged one, across its buffer's seams") {
  std::string text;
  for (int k = 0; k < 8000; ++k) text += detail::joined("1\r\nTime=", k, "\r\nC ", k, " 0 0\r\n");
  const ScratchFile file;
  file.write(text + "1\r\n\r\nC 1 2");
  XyzReader<double, 3> reader{file.path};
  int good = 0;
  const auto read_on = [&] {
    while (const auto state = reader.next()) good += state->position(0).x() == state->time();
  };
  CHECK(holds(error_of<ReadError>(read_on), "line 24003: it has 3 columns"));
  CHECK(holds(error_of<ReadError>(read_on), "line 24003: it has 3 columns"));
  CHECK(good == 8000);
}

TEST_CASE("A damaged table is read or refused, and nothing else") {
  Space state = random_state<Space>(2);
  state.pin(0);
  state.add_variable(1);
  const ScratchFile file;
  CsvWriter{file.path, state}(state);
  const std::string table = file.read();
  XyzWriter{file.path, state, {}, SpeciesNames{"Na+"}}(state);
  const std::string block = file.read();
  std::mt19937 random(1);
  constexpr std::string_view marks = "\",;=:[%-.e09 \n\r";
  int refused = 0;
  for (int round = 0; round < 600; ++round) {
    std::string text = round % 2 == 0 ? table : block;
    const std::size_t place = random() % text.size();
    text.replace(place, random() % 3, 1, marks[random() % marks.size()]);
    refused += holds(error_of<ReadError>([&] { round % 2 == 0 ? from_csv(text) : from_xyz(text); }),
                     ", line ");
  }
  CHECK(refused > 300);
}
