#include "program/argument_lists.hpp"

#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

namespace ctlpool::program {
namespace {

using support::VariadicKind;

// These two layouts are those of the System V ABI for x86-64.

/// A double fills only half of a vector register. The other halves are on the thread's stack, and
/// so are restored with it, and every va_copy leads to them.
struct SavedRegisters {
  template <class Note> struct Vector {
    double argument;
    Note note;
  };
  std::array<std::uint64_t, 6> integers;
  std::array<Vector<std::uint64_t>, 5> first_vectors;
  Vector<std::array<std::uint32_t, 2>> first_offsets;
  Vector<std::uintptr_t> first_on_the_stack;
  Vector<const VariadicKind*> kinds;
};

struct ListPosition {
  std::uint32_t integer_offset;
  std::uint32_t vector_offset;
  std::uintptr_t on_the_stack;
  SavedRegisters* registers;

  bool operator==(const ListPosition&) const = default;

  void pass_over(VariadicKind kind) {
    constexpr std::uint32_t word = 8;
    constexpr std::uint32_t vector = 16;
    if (kind == VariadicKind::float80)
      on_the_stack = (on_the_stack + word) / vector * vector + vector;
    else if (kind == VariadicKind::float64 && vector_offset < sizeof(SavedRegisters))
      vector_offset += vector;
    else if (kind != VariadicKind::float64 && integer_offset < sizeof(SavedRegisters::integers))
      integer_offset += word;
    else on_the_stack += word;
  }
};
static_assert(sizeof(ListPosition) == sizeof(std::va_list));

ListPosition position_of(std::va_list list) {
  ListPosition position{};
  std::memcpy(&position, list, sizeof position);
  return position;
}

const VariadicKind* announced_kinds = nullptr;

} // namespace

const VariadicKind* kinds_left_in(std::va_list list) {
  const ListPosition now = position_of(list);
  const SavedRegisters& saved = *now.registers;
  ListPosition position{saved.first_offsets.note[0], saved.first_offsets.note[1],
                        saved.first_on_the_stack.note, now.registers};
  const VariadicKind* kind = saved.kinds.note;
  for (; kind != nullptr && position != now && *kind != VariadicKind::none; ++kind) {
    if (*kind == VariadicKind::other) return nullptr;
    position.pass_over(*kind);
  }
  return position == now ? kind : nullptr;
}

} // namespace ctlpool::program

using ctlpool::support::VariadicKind;

extern "C" void ctlpool_announce_kinds(const VariadicKind* kinds) noexcept {
  ctlpool::program::announced_kinds = kinds;
}

extern "C" const VariadicKind* ctlpool_take_kinds() noexcept {
  return std::exchange(ctlpool::program::announced_kinds, nullptr);
}

extern "C" void ctlpool_attach_kinds(std::va_list list, const VariadicKind* kinds) noexcept {
  const auto start = ctlpool::program::position_of(list);
  start.registers->first_offsets.note = {start.integer_offset, start.vector_offset};
  start.registers->first_on_the_stack.note = start.on_the_stack;
  start.registers->kinds.note = kinds;
}
