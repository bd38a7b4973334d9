// Each header that a program may include opens with this, and ends with close_header.hpp. The pairs
// may nest, so neither has `#pragma once`.

// <windows.h> defines these, and the program gets them back afterwards.
#pragma push_macro("near")
#pragma push_macro("far")
#pragma push_macro("small")
#pragma push_macro("min")
#pragma push_macro("max")
#undef near
#undef far
#undef small
#undef min
#undef max

// GCC looks for shadowed names again where a template is instantiated, and so takes our lambdas'
// parameters to hide a program's later globals, such as its `g` or `k`. Clang does not.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
#endif
