#pragma once

#include <impetus/numeric/pack.hpp>

// The width of a pack sets the layout of every state. Files that disagree on it would share inline
// functions and objects that do not fit, so they must not link.
//
// Each of two symbols is thread-local or not, as one bit of the width's number says. An ELF linker
// refuses a symbol that is both, and prints its name.
#if !defined(IMPETUS_DETAIL_XSIMD)
#define IMPETUS_DETAIL_WIDTH_NUMBER 0
#elif defined(__AVX512F__)
#define IMPETUS_DETAIL_WIDTH_NUMBER 3
#elif defined(__AVX__)
#define IMPETUS_DETAIL_WIDTH_NUMBER 2
#else
#define IMPETUS_DETAIL_WIDTH_NUMBER 1
#endif

#if defined(_MSC_VER)
#define IMPETUS_DETAIL_TEXT(number) #number
#define IMPETUS_DETAIL_TEXT_OF(number) IMPETUS_DETAIL_TEXT(number)
#pragma detect_mismatch("impetus_needs_the_same_arch_in_every_file", \
                        IMPETUS_DETAIL_TEXT_OF(IMPETUS_DETAIL_WIDTH_NUMBER))
#elif defined(__ELF__)
#define IMPETUS_DETAIL_MARK __attribute__((weak, used, visibility("default")))
// NOLINTBEGIN(misc-definitions-in-headers): they are weak.
extern "C" {
#if IMPETUS_DETAIL_WIDTH_NUMBER % 2 == 1
IMPETUS_DETAIL_MARK __thread char impetus_needs_the_same_march_and_xsimd_in_every_file_0 = 0;
#else
IMPETUS_DETAIL_MARK char impetus_needs_the_same_march_and_xsimd_in_every_file_0 = 0;
#endif
#if IMPETUS_DETAIL_WIDTH_NUMBER / 2 == 1
IMPETUS_DETAIL_MARK __thread char impetus_needs_the_same_march_and_xsimd_in_every_file_1 = 0;
#else
IMPETUS_DETAIL_MARK char impetus_needs_the_same_march_and_xsimd_in_every_file_1 = 0;
#endif
}
// NOLINTEND(misc-definitions-in-headers)
#undef IMPETUS_DETAIL_MARK
#endif
