#pragma once

#include <string_view>

// Some calls of the shim cost less, or tell more, if it knows that they are the executor's own. It
// learns that from default arguments, so the executor needs no hint.
namespace ctlpool::program {

/// "pool.hpp" for that header of the executor, and empty for any other file.
consteval std::string_view header_at(std::string_view file) {
  constexpr std::string_view folder = "executor/include/ctlpool/";
  const std::size_t at = file.rfind(folder);
  return at == std::string_view::npos ? std::string_view() : file.substr(at + folder.size());
}

consteval bool is_the_executors(std::string_view file) { return !header_at(file).empty(); }

consteval bool is_named(std::string_view function, std::string_view name) {
  return function == name;
}

} // namespace ctlpool::program
