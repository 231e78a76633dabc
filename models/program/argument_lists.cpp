#include "program/argument_lists.hpp"

#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include "engine/cached/abi/program_abi.hpp"
#include "program/host.hpp"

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
  std::array<Vector<std::uint64_t>, 4> first_vectors;
  Vector<const BoundedArgument*> bounds;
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
    const bool is_floating = kind == VariadicKind::float64 || kind == VariadicKind::floating_part;
    const bool is_an_integer = !is_floating && kind != VariadicKind::memory_word;
    if (kind == VariadicKind::float80 || kind == VariadicKind::aligned_memory_word)
      on_the_stack =
          (on_the_stack + word) / vector * vector + (kind == VariadicKind::float80 ? vector : word);
    else if (is_floating && vector_offset < sizeof(SavedRegisters)) vector_offset += vector;
    else if (is_an_integer && integer_offset < sizeof(SavedRegisters::integers))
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

const BoundedArgument* announced_bounds = nullptr;
ArgumentNotes announced{};

} // namespace

const VariadicKind* kinds_left_in(std::va_list list) {
  const ListPosition now = position_of(list);
  const SavedRegisters& saved = *now.registers;
  ListPosition position{saved.first_offsets.note[0], saved.first_offsets.note[1],
                        saved.first_on_the_stack.note, now.registers};
  const VariadicKind* kind = saved.kinds.note;
  for (; kind != nullptr && position != now; ++kind) {
    if (*kind == VariadicKind::none)
      ctlpool_misused("va_arg takes an argument that is missing, or of another kind");
    if (*kind == VariadicKind::other)
      ctlpool_reach_limit("a va_arg of a vector or of 128 bits, which the checker cannot follow");
    position.pass_over(*kind);
  }
  return kind;
}

engine::cached::Member member_passed_in(std::va_list list, const void* argument) {
  const BoundedArgument* entry = position_of(list).registers->bounds.note;
  for (; entry != nullptr && entry->member.extent != UINT64_MAX; ++entry) {
    if (entry->pointer == argument) return entry->member;
  }
  return {};
}

} // namespace ctlpool::program

using ctlpool::program::ArgumentNotes;

extern "C" void ctlpool_announce_bounds(const ctlpool::program::BoundedArgument* bounds) noexcept {
  ctlpool::program::announced_bounds = bounds;
}

extern "C" void ctlpool_announce_kinds(const ctlpool::support::VariadicKind* kinds) noexcept {
  // A callee that is not variadic after all takes nothing, and must leave no bounds to the next.
  ctlpool::program::announced = {kinds, std::exchange(ctlpool::program::announced_bounds, nullptr)};
}

extern "C" ArgumentNotes ctlpool_take_notes() noexcept {
  return std::exchange(ctlpool::program::announced, {});
}

extern "C" void ctlpool_attach_notes(std::va_list list, ArgumentNotes notes) noexcept {
  const auto start = ctlpool::program::position_of(list);
  start.registers->first_offsets.note = {start.integer_offset, start.vector_offset};
  start.registers->first_on_the_stack.note = start.on_the_stack;
  start.registers->kinds.note = notes.kinds;
  start.registers->bounds.note = notes.bounds;
}

extern "C" void ctlpool_check_next_argument(std::va_list list,
                                            ctlpool::support::VariadicKind kind) noexcept {
  using ctlpool::support::VariadicKind;
  const VariadicKind* const next = ctlpool::program::kinds_left_in(list);
  if (next != nullptr && *next != kind &&
      (*next == VariadicKind::int32 || *next == VariadicKind::word))
    ctlpool_misused("va_arg takes an argument of another size than it is given");
}

extern "C" void ctlpool_check_list(std::va_list list) noexcept {
  ctlpool::program::kinds_left_in(list);
}
