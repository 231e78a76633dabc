#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace ctlpool::mutants {

/// Bytes of a header, from `begin` up to `end`.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;

  auto operator<=>(const Span&) const = default;
};

/// What a span of code is.
enum class Form : std::uint8_t { statements, condition, value };

/// One edit of one header.
struct Mutant {
  std::string header; // "pool.hpp"
  std::size_t line = 0;
  /// "BasicPool::close: drop threads_.join_all();". It has no line, so it outlasts other edits.
  std::string name;
  Span edited;
  std::string replacement;
  /// The code that holds the edit and can be repeated with and without it. Two carriers are apart,
  /// or one holds the other.
  Span carrier;
  Form form = Form::statements; // of the carrier
};

/// How the finder passes its mutants on.
std::string to_toml(const std::vector<Mutant>& mutants);
std::vector<Mutant> read_mutants(const std::filesystem::path& file);

/// Sorts them by place, drops repeats of one edit, and numbers those that share a name.
void put_in_order(std::vector<Mutant>& mutants);

} // namespace ctlpool::mutants
