// Undoes open_header.hpp.
#pragma pop_macro("near")
#pragma pop_macro("far")
#pragma pop_macro("small")
#pragma pop_macro("min")
#pragma pop_macro("max")

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif
