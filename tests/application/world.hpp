#pragma once

#include <impetus/impetus.hpp>

/// An application's class, which two files share.
struct World {
  World();
  impetus::AnySimulation<double, 2> sim;
};
