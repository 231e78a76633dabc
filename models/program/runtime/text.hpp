#pragma once

#include <cstddef>

#include "program/runtime/runtime.hpp"

namespace ctlpool::runtime {

/// Up to and including the final zero.
inline std::size_t read_string(const char* text) {
  std::size_t length = 0;
  while (text[length] != 0) ++length;
  return length + 1;
}

/// For the library's own function, whose result may depend on any of the characters.
inline const char* examined(const char* text) {
  ctlpool_text_used(text, read_string(text), "");
  return text;
}

} // namespace ctlpool::runtime
