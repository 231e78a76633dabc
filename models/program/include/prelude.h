// Comes before every C++ file of a program.
#include <bits/c++config.h>

// std::string is compiled with the program under every -std, so that the pass sees it.
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE (-1)

// shared_ptr does not read its two counts as one word, which a race detector cannot follow.
#undef _GLIBCXX_TSAN
#define _GLIBCXX_TSAN 1
