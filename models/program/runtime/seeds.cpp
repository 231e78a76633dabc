// Sources of entropy. They give one fixed sequence, as rand() does.

#include <random>

#include "program/runtime/ordering.hpp"
#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;

namespace {

std::uint32_t seeds_drawn = 0;

/// Threads get different numbers, but are not ordered by that.
std::uint32_t next_seed() {
  constexpr std::uint32_t golden_ratio = 0x9e3779b9;
  const std::uint32_t index = fetch_add(&seeds_drawn, 1, Order::relaxed, Reveals::outcome);
  return static_cast<std::uint32_t>(ctlpool_random_number(golden_ratio, index)) * golden_ratio;
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-*): the names are the library's
void std::random_device::_M_init(const std::string& /*token*/) {}
void std::random_device::_M_fini() {}
std::random_device::result_type std::random_device::_M_getval() { return next_seed(); }
double std::random_device::_M_getentropy() const noexcept { return 0; }
// NOLINTEND(bugprone-reserved-identifier, readability-*)

extern "C" {

long model_getrandom(unsigned char* bytes, std::size_t size, unsigned /*flags*/) {
  std::minstd_rand numbers(next_seed());
  for (std::size_t at = 0; at < size; ++at) bytes[at] = static_cast<unsigned char>(numbers());
  return static_cast<long>(size);
}
int model_getentropy(unsigned char* bytes, std::size_t size) {
  model_getrandom(bytes, size, 0);
  return 0;
}
std::uint32_t model_arc4random() { return next_seed(); }
}
