#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>

#include "engine/cached/base/layout.hpp"

namespace ctlpool::engine::cached {

/// Halts the run if model code is running, and otherwise throws std::bad_alloc.
[[noreturn]] void run_out_of_memory();

/// Old contents of memory, so that backtracking costs only as much as the steps changed.
class UndoLog {
public:
  using Mark = std::size_t;

  UndoLog() = default;
  UndoLog(const UndoLog&) = delete;
  UndoLog& operator=(const UndoLog&) = delete;
  ~UndoLog() { std::free(log_); }

  [[nodiscard]] Mark mark() const { return size_; }

  /// `bytes` is a multiple of the word size.
  void save(const void* address, std::size_t bytes) {
    const std::size_t words = bytes / word_size;
    if (size_ + words + 2 > capacity_) [[unlikely]]
      grow(size_ + words + 2);
    Word* const entry = log_ + size_;
    std::memcpy(entry, address, bytes);
    entry[words] = address_of(address);
    entry[words + 1] = words;
    size_ += words + 2;
  }

  template <class T> void save(const T& object) {
    static_assert(sizeof(T) % word_size == 0);
    save(static_cast<const void*>(&object), sizeof(T));
  }

  /// Saves the whole words that these bytes lie in.
  void save_around(Address address, std::size_t size) {
    const Address first = word_of(address);
    if (address + size <= first + word_size) save(*at(first));
    else save(at(first), word_of(address + size + word_size - 1) - first);
  }

  void undo_to(Mark mark) {
    const Word* entry = log_ + size_;
    for (const Word* const last = log_ + mark; entry != last;) {
      const std::size_t words = entry[-1];
      Word* const target = at(entry[-2]);
      entry -= words + 2;
      if (words == 1) std::memcpy(target, entry, word_size);
      else std::memcpy(target, entry, words * word_size);
    }
    size_ = mark;
  }

private:
  // Not a vector: the log grows while model code runs, when operator new serves the model's heap.
  [[gnu::noinline]] void grow(std::size_t least) {
    const std::size_t capacity = std::max(2 * capacity_, least);
    void* const grown = std::realloc(log_, capacity * word_size);
    if (grown == nullptr) run_out_of_memory();
    log_ = static_cast<Word*>(grown);
    capacity_ = capacity;
  }

  Word* log_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
};

} // namespace ctlpool::engine::cached
