// Draws a work-precision plot for each problem: plot_sweeps work_precision.csv folder
#include <fstream>
#include <impetus/io/svg.hpp>
#include <map>
#include <regex>

using namespace impetus;

int main(int argc, char** argv) {
  std::ifstream rows(argc == 3 ? argv[1] : "");
  if (!rows) {
    std::fputs("usage: plot_sweeps work_precision.csv folder, after ./run bench\n", stderr);
    return 1;
  }
  // By problem and contender, the errors of its runs by rising time. A peer's variants count as
  // one.
  std::map<std::string, std::map<std::string, std::multimap<double, double>>> runs;
  const std::regex row(R"(([^,"]+),(\w+)[^,]*,[^,]+,([-+.e\d]+),[^,]+,([-+.e\d]+)\s*)");
  std::smatch cells;
  for (std::string line; std::getline(rows, line);) {
    if (std::regex_match(line, cells, row))
      runs[cells[1]][cells[2]].emplace(std::stod(cells[4]), std::stod(cells[3]));
  }
  for (auto& [problem, contenders] : runs) {
    Plot plot{problem, {"error in the end positions", "", true}, {"time", "µs", true}};
    for (const std::string name : {"Adaptive", "heyoka", "odeint", "IAS15"}) {
      // A run is drawn if no faster one was as accurate.
      std::vector<double> errors;
      std::vector<double> times;
      for (const auto& [seconds, error] : contenders[name]) {
        if (error > 1e-4 || error < 1e-14 || (!errors.empty() && error >= errors.back())) continue;
        errors.push_back(error);
        times.push_back(1e6 * seconds);
      }
      if (!errors.empty())
        plot.series.push_back(
            {name == "Adaptive" ? "impetus" : name, errors, times, Style::line_and_scatter});
    }
    write_svg(std::filesystem::path(argv[2]) /
                  (std::regex_replace(problem, std::regex("\\W"), "_") + ".svg"),
              plot);
  }
}
