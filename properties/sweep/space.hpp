#pragma once

#include <bitset>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "properties/sweep/edits.hpp"

// All scenarios, by size. docs/sweep.md defines the size.
namespace ctlpool::sweep {

inline constexpr int largest_size = 8;

int size_of(const Scenario& scenario);

/// The part of the space to keep to.
struct Scope {
  int size = 4;
  int tasks = largest_size;
  int clients = largest_size;
  int workers = largest_size; // the most that core, max and their setters name
  std::bitset<scenario::basic_action_names.size()> actions = ~0ULL;
};

/// The scenarios of one size, each once. Their order is a fixed shuffle, so that any stretch of it
/// is a fair sample. Only the scripts take memory; their pools are made on demand.
class Level {
public:
  Level(int size, const Scope& scope) : size_(size), scope_(scope) {}

  /// Adds the scenarios of this size that have these scripts.
  void add(const std::string& shape);

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] std::uint64_t count() const { return ends_.empty() ? 0 : ends_.back(); }
  /// How many more there would be, were it not for must_end().
  [[nodiscard]] std::uint64_t set_aside() const { return set_aside_; }
  /// From 0. Its name has the size and the number from 1: "4-1207".
  [[nodiscard]] Scenario at(std::uint64_t index) const;

private:
  int size_;
  Scope scope_;
  std::vector<std::string> shapes_;
  std::vector<std::uint64_t> ends_; // the count up to and with each shape
  std::uint64_t set_aside_ = 0;
};

/// Sizes 1 to Scope::size. Throws std::runtime_error if they are too many to list.
std::vector<Level> levels_of(const Scope& scope);

} // namespace ctlpool::sweep
