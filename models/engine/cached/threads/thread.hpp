#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "engine/cached/base/frame.hpp"
#include "engine/cached/base/node.hpp"
#include "engine/cached/reduce/assumptions.hpp"
#include "engine/cached/threads/pending.hpp"
#include "engine/cached/threads/trailing_accesses.hpp"

namespace ctlpool::engine::cached {

/// A model thread while it is stopped.
struct Thread {
  Address stack_pointer;
  const Frame* top_frame;
  Pending pending;
  Address group;
  Address value;                    // the shim's, or the runtime's
  std::array<Address, 2> own_words; // the shim's, in a program
  /// The C++ runtime keeps these two for each real thread, so each model thread has its own.
  Address caught_exceptions;
  std::uint32_t uncaught_exceptions;
  std::uint8_t wake_reasons; // 0 while it still waits; otherwise the ways in which it was woken
  Lockset lockset;
  std::uint16_t locks_held : 15;
  bool inside_opaque_code : 1;
  TrailingAccesses::Range trailing_accesses;
  std::uint32_t stack_limit; // 0 unless it has asked for a size

  Word history; // of all that it has read, for the audit
  Node node;
  Word own_contents; // see EarlyLoads; 0 until that has looked

  /// Calls `on_frame(site, values)` and then `on_object(start, size)` for each live stack object.
  template <class OnFrame, class OnObject>
  void for_each_frame(OnFrame on_frame, OnObject on_object) const {
    for (const Frame* frame = top_frame; frame != nullptr; frame = frame->caller) {
      const CallSite& site = *frame->site;
      const auto* const values = reinterpret_cast<const Word*>(frame + 1);
      const auto* const sizes = reinterpret_cast<const std::uint32_t*>(&site + 1);
      on_frame(site, values);
      for (std::uint32_t index = 0; index < site.object_count; ++index)
        on_object(values[site.value_count + index], sizes[index]);
    }
  }

  template <class OnObject> void for_each_object(OnObject on_object) const {
    for_each_frame([](const CallSite& /*site*/, const Word* /*values*/) {}, on_object);
  }
};
static_assert(std::is_trivially_copyable_v<Thread>, "the undo log copies its bytes");

} // namespace ctlpool::engine::cached
