#pragma once

#include <cmath>
#include <cstdio>
#include <string>

/// Prints each result beside its right value. A miss makes the program fail, so that each example
/// is also a test.
class Checks {
 public:
  void compare(const std::string& what, double found, double right, double tolerance) {
    const double error = std::abs(found - right);
    std::printf("  %-44s %22.15g  expected %22.15g  off by %.1e", what.c_str(), found, right,
                error);
    finish(error <= tolerance);
  }

  void claim(const std::string& what, bool holds) {
    std::printf("  %s", what.c_str());
    finish(holds);
  }

  int exit_code() const { return failed_ ? 1 : 0; }

 private:
  void finish(bool holds) {
    std::puts(holds ? "" : "  WRONG");
    failed_ = failed_ || !holds;
  }

  bool failed_ = false;
};
