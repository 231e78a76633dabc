#include "engine/cached/memory/unseen_writes.hpp"

#include <algorithm>

#include "engine/cached/threads/host_scope.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr std::uint8_t pattern = 0xfd; // no part of UTF-8, of a bool, or of a limit of a type

bool is_changed(std::uint8_t byte) { return byte != pattern; }

std::span<std::uint8_t> bytes_between(Address start, Address end) {
  return {at<std::uint8_t>(start), end - start};
}

} // namespace

void UnseenWrites::watch(Address start, std::size_t size, bool is_text) {
  Block* const block = heap_.find(start);
  if (block == nullptr || !block->holds(start, 0) || !block->has_shadow) return;
  const Address end = start + std::min(size, block->start + block->size - start);
  const auto is_open = [this](Address byte) {
    return shadows_.load(byte, 1) == 0xff && *at<std::uint8_t>(byte) != pattern;
  };
  for (Address first = start; first < end; ++first) {
    if (!is_open(first)) continue;
    Address last = first;
    while (last < end && is_open(last)) ++last;
    heap_.before_write(*block, first, last - first);
    std::ranges::fill(bytes_between(first, last), pattern);
    const HostScope host;
    undo_.save(count_);
    runs_.resize(count_++);
    runs_.push_back({first, last - first, is_text});
    first = last;
  }
}

void UnseenWrites::watch_with_buffers(Address start, std::size_t size) {
  const Block* const block = heap_.find(start);
  if (block == nullptr || !block->holds(start, 0)) return;
  size = std::min(size, block->start + block->size - start);
  const Block* latest = block;
  for (Address word = word_of(start); word < start + size; word += word_size) {
    const Block* const buffer = heap_.find(*at(word));
    if (buffer == nullptr || buffer == block || buffer == std::exchange(latest, buffer)) continue;
    watch_object(buffer->start, buffer->size);
  }
  watch_object(start, size);
}

void UnseenWrites::settle() {
  if (count_ == 0) return;
  undo_.save(count_);
  for (const Run& run : std::span(runs_).first(std::exchange(count_, 0))) {
    const Address end = run.start + run.size;
    Address written_to = run.start; // for text
    for (Address byte = run.start; run.is_text && byte < end; ++byte) {
      if (is_changed(*at<std::uint8_t>(byte))) written_to = byte + 1;
    }
    shadows_.fill(run.start, written_to - run.start, 0);
    for (Address first = written_to; first < end; first = word_of(first) + word_size) {
      const auto part = bytes_between(first, std::min(end, word_of(first) + word_size));
      if (std::ranges::any_of(part, is_changed)) shadows_.fill(first, part.size(), 0);
      for (std::uint8_t& byte : part) {
        if (shadows_.load(address_of(&byte), 1) != 0) byte = 0;
      }
    }
  }
}

} // namespace ctlpool::engine::cached
