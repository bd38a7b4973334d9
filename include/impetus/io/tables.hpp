#pragma once

#include <impetus/numeric/open_header.hpp>
// It must come first.

// CSV and extended XYZ, out and in. A writer is given to `every`, `at_times` or `each_step`, and
// needs constant memory. Every number is written with all its digits.
#include <impetus/io/csv_writer.hpp>
#include <impetus/io/readers.hpp>
#include <impetus/io/xyz_writer.hpp>

// It must come last.
#include <impetus/numeric/close_header.hpp>
