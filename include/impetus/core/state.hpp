#pragma once

// Programs may include `State` by this path.
#include <impetus/state/state.hpp>
