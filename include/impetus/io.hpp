#pragma once

#include <impetus/impetus.hpp>
#include <impetus/io/checkpoint.hpp>
#include <impetus/io/page.hpp>
#include <impetus/io/progress.hpp>
#include <impetus/io/tables.hpp>
