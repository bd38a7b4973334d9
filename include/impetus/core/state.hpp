#pragma once

#include <impetus/numeric/open_header.hpp>
// It must come first.

// Programs may include `State` by this path.
#include <impetus/state/state.hpp>

// It must come last.
#include <impetus/numeric/close_header.hpp>
