#pragma once

#include "engine/cached/memory/heap.hpp"
#include "engine/cached/time/calculator.hpp"

namespace ctlpool::engine::cached {

/// Watches the accesses that need not take or leave whole boxes. The bytes of a box mean nothing
/// apart from each other, so the search stops where one is cut.
class BoxBytes {
public:
  BoxBytes(const Heap& heap, Calculator& calculator, Execution& execution)
      : heap_(heap), calculator_(calculator), execution_(execution) {}

  void note_read(Address start, std::size_t size);
  void before_write(Address start, std::size_t size);
  /// A plain number may have been put together from bytes.
  void after_write(Address start, std::size_t size);

private:
  /// The 32 bits at `start`, or 0 unless they are in the same object as `neighbour`.
  [[nodiscard]] std::uint32_t bits_at(Address start, Address neighbour) const;
  /// The box or half of one that has bytes on both sides of `edge`, or 0.
  [[nodiscard]] std::uint32_t box_across(Address edge, Address neighbour) const;
  [[noreturn]] void stop_at_a_cut();

  const Heap& heap_;
  Calculator& calculator_;
  Execution& execution_;
};

} // namespace ctlpool::engine::cached
