#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <memory_resource>
#include <new>
#include <optional>
#include <utility>
#include <vector>

#include "engine/engine.hpp"
#include "engine/relacy/relacy.hpp"

namespace ctlpool::engine::relacy {

struct Bytes {
  Bytes(const void* start, std::size_t size)
      : begin(reinterpret_cast<std::uintptr_t>(start)), end(begin + size) {}

  std::uintptr_t begin;
  std::uintptr_t end;
};

struct DeleteBlock {
  void operator()(void* block) const {
    if (alignment) ::operator delete(block, *alignment);
    else ::operator delete(block);
  }

  std::optional<std::align_val_t> alignment{};
};
using HeapBlock = std::unique_ptr<void, DeleteBlock>;

/// Relacy finds races on the variables that a test declares as `rl::var`. This keeps the same
/// record, `rl::var_data`, for ordinary memory: one for those bytes of a word that have so far
/// been used together. Accesses outside the memory that it was told to watch are ignored.
///
/// The running thread makes each call, and all is forgotten between runs.
class ShadowMemory {
public:
  /// `abandon` ends the run and does not return.
  explicit ShadowMemory(std::function<void(Fault)> abandon) : abandon_(std::move(abandon)) {}

  /// A traced run keeps the call stack of each access, so that a fault can name both sides.
  void begin_run(bool traced);
  /// Counts an event of the trace, among which a fault's accesses are placed.
  void count_event() { ++events_; }

  /// Memory that outlasts the run: a stack, or static data.
  void watch(Bytes bytes) { add_region(bytes); }
  /// For memory that now holds something else.
  void forget(Bytes bytes);
  void allocate(Bytes block);
  /// Counts as a write to all of the block, which is kept until the next run so that no other
  /// takes its address. One that this run did not allocate is just deleted.
  void free(HeapBlock block);

  /// Ends the run at a data race or a use after free.
  void access(Bytes bytes, Doing doing);
  /// Relacy's record of the order that a `std::atomic` at this address carries between threads.
  rl::atomic_data& atomic_at(std::uintptr_t address);

private:
  static constexpr std::size_t word_size = 8;
  using History = rl::var_data_impl<slot_count>;

  /// Most memory is used by one thread, which cannot race with itself. Until a second comes, the
  /// clocks of its last accesses stand for the history, which is large.
  struct Record {
    Record* next = nullptr;    // for other bytes of the word
    std::uint8_t bytes = 0xff; // a bit for each
    bool freed = false;
    std::optional<int> user{};
    rl::timestamp_t stored = 0;
    rl::timestamp_t loaded = 0;
    History* history = nullptr;
  };

  struct Region {
    std::uintptr_t begin;
    std::uintptr_t end;
    std::pmr::vector<Record*> words; // from the last on, since a stack is used only there
    bool is_a_block = false;
    Record unused{}; // for the words that have none of their own
  };

  Region& add_region(Bytes bytes);
  Region* region_from(std::uintptr_t address);
  void access_word(Region& region, std::uintptr_t word, std::uint8_t bytes, Doing doing);
  Record* copy(const Record& record);
  void check(Record& record, Doing doing);
  void check_history(Record& record, Doing doing);
  void remember(Doing doing);
  [[noreturn]] void report(const Record& record, Doing doing, bool is_race);
  [[nodiscard]] const Party& earlier_party(const Record& record, Doing doing) const;

  std::function<void(Fault)> abandon_;
  std::vector<std::byte> first_buffer_ = std::vector<std::byte>(std::size_t{1} << 20U);
  std::pmr::monotonic_buffer_resource arena_{first_buffer_.data(), first_buffer_.size()};
  std::pmr::polymorphic_allocator<> allocator_{&arena_};
  std::pmr::map<std::uintptr_t, Region> regions_{&arena_}; // by their ends; none overlap
  std::array<Region*, 512> recent_{};                      // by address, to save the search
  std::pmr::map<std::uintptr_t, rl::atomic_data_impl<slot_count>> atomics_{&arena_};
  std::vector<HeapBlock> quarantine_;

  bool traced_ = false;
  std::size_t events_ = 0;
  /// Each thread's accesses on a traced run, by its own clock just before them.
  std::array<std::map<rl::timestamp_t, Party>, slot_count> accesses_;
};

} // namespace ctlpool::engine::relacy
