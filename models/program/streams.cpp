// The part of host.hpp that follows what the compiled code of the streams reads and writes.

#include <istream>
#include <string>

#include "engine/cached/abi/program_abi.hpp"
#include "engine/cached/abi/shadow_abi.hpp"
#include "program/host.hpp"

namespace {

using namespace ctlpool::engine::cached;
using ctlpool::support::StreamInput;

/// The pointers that a stream buffer has after its vptr.
struct Areas {
  char* get_start;
  char* get_next;
  char* get_end;
  char* put_start;
  char* put_next;
  char* put_end;
};

/// Null for that of a standard stream.
Areas* areas_of(const void* buffer) {
  return in_heap(address_of(buffer)) ? at<Areas>(address_of(buffer) + word_size) : nullptr;
}

/// Both kinds of stream find their virtual base in the same way.
std::ios& state_of(void* stream) { return *static_cast<std::ostream*>(stream); }

Areas before_transfer; // no thread stops during one

void note_input(void* target, std::size_t size) {
  ctlpool_write(target, size);
  ctlpool_fill_shadow(target, size, 0);
}

} // namespace

extern "C" {

void ctlpool_use_stream(void* stream) noexcept {
  std::ios& state = state_of(stream);
  if (!in_heap(address_of(&state))) return;
  // After its vptr, ios_base has 32 bytes of format and state.
  ctlpool_write(at(address_of(&state) + word_size), 4 * word_size);
  if (Areas* const areas = areas_of(state.rdbuf())) ctlpool_write(areas, sizeof *areas);
}

void ctlpool_begin_buffer_transfer(const void* buffer) noexcept {
  const Areas* const areas = areas_of(buffer);
  before_transfer = areas != nullptr ? *areas : Areas{};
}

void ctlpool_end_buffer_transfer(const void* buffer) noexcept {
  const Areas* const now = areas_of(buffer);
  const Areas& before = before_transfer;
  if (now == nullptr) return;
  char* const first = now->put_start == before.put_start ? before.put_next : now->put_start;
  if (now->put_next > first) ctlpool_define(first, static_cast<std::size_t>(now->put_next - first));
}

void ctlpool_begin_transfer(void* stream) noexcept {
  const std::streambuf* const buffer = state_of(stream).rdbuf();
  ctlpool_begin_buffer_transfer(buffer);
  if (areas_of(buffer) != nullptr) ctlpool_watch_with_buffers(buffer, word_size + sizeof(Areas));
}

void ctlpool_end_transfer(void* stream, StreamInput input, void* target,
                          std::size_t size) noexcept {
  const std::ios& state = state_of(stream);
  ctlpool_end_buffer_transfer(state.rdbuf());
  if (input == StreamInput::none) return;
  if (input == StreamInput::text) {
    const auto count = static_cast<std::size_t>(static_cast<std::istream*>(stream)->gcount());
    return note_input(target, std::min(count, size));
  }
  if (state.fail()) return;
  if (const Areas* const now = areas_of(state.rdbuf());
      now != nullptr && now->get_start == before_transfer.get_start &&
      now->get_next > before_transfer.get_next) {
    const auto count = static_cast<std::size_t>(now->get_next - before_transfer.get_next);
    ctlpool_read_defined(before_transfer.get_next, count);
    if (input == StreamInput::value) ctlpool_text_used(before_transfer.get_next, count, "");
  }
  if (input == StreamInput::value) return note_input(target, size);
  std::string& text = *static_cast<std::string*>(target);
  note_input(text.data(), text.size() + 1);
}
}
