#include "engine/cached/race_detector.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <limits>
#include <ostream>

#include "engine/cached/race_history.hpp"
#include "engine/relacy/relacy.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {
namespace {

/// Where the clocks of one word of the model's memory are. Index 0 is none.
struct Shadow {
  std::uint32_t cell : 31;
  std::uint32_t by_byte : 1; // the word has eight cells in a row
  std::uint32_t sync;
};

struct Pools {
  static constexpr std::size_t bytes = std::size_t{128} << 20U;
  support::Region shadows{model_size / word_size * sizeof(Shadow)};
  support::Region cells{bytes};
  support::Region syncs{bytes / 4};
};

const Pools& pools() {
  static const Pools instance;
  return instance;
}

template <int Width> class RelacyDetector final : public RaceDetector {
public:
  using Threads = std::array<rl::thread_info_base*, Width>;

  RelacyDetector(const Threads& threads, UndoLog& undo) : threads_(threads), undo_(undo) {
    for (int slot = 0; slot < Width; ++slot) first_times_[slot] = threads[slot]->own_acq_rel_order_;
  }

  [[nodiscard]] int width() const override { return Width; }

  void begin_step(int thread) override {
    undo_.save(threads_[thread]->acq_rel_order_, Width * sizeof(rl::timestamp_t));
  }

  void forget(Address start, std::size_t size) override {
    std::memset(&shadow_of(start), 0, (size + word_size - 1) / word_size * sizeof(Shadow));
  }

  void acquire(int thread, Address object) override {
    if (Sync* sync = find_sync(object)) sync->clock.acquire(threads_[thread]);
  }

  void release(int thread, Address object) override {
    saved_sync(object).clock.release(threads_[thread]);
  }

  void clear_releases(Address object) override {
    if (Sync* sync = find_sync(object)) {
      undo_.save(sync->clock);
      sync->clock.iteration_begin();
    }
  }

  void fork(int parent, int child) override {
    begin_step(child);
    rl::sync_var<Width> handover;
    handover.release(threads_[parent]);
    handover.acquire(threads_[child]);
    if (!has_fences_) return;
    undo_.save(fences_[child]);
    fences_[child] = {};
  }

  [[nodiscard]] bool follows_everything(int thread) const override {
    return std::ranges::all_of(threads_, [&](const rl::thread_info_base* other) {
      return follows(thread, other->index_);
    });
  }

  [[nodiscard]] bool follows(int thread, int other) const override {
    return threads_[other]->own_acq_rel_order_ <=
           std::max(first_times_[other], threads_[thread]->acq_rel_order_[other]);
  }

  bool access(int thread, Address word, Word mask, bool writes) override {
    Shadow& shadow = shadow_of(word);
    if (shadow.sync != 0 && !follows_atomic_accesses(thread, shadow, mask, writes)) return false;
    const bool whole = mask == ~Word{0};
    if (shadow.cell == 0 || (!whole && shadow.by_byte == 0)) make_cells(shadow, !whole);
    if (shadow.by_byte == 0) return access(cells_[shadow.cell], thread, writes);
    for (Cell* cell = &cells_[shadow.cell]; mask != 0; mask >>= 8U, ++cell) {
      if ((mask & 1U) != 0 && !access(*cell, thread, writes)) return false;
    }
    return true;
  }

  bool release_memory(int thread, Address word) override {
    const Shadow& shadow = shadow_of(word);
    if (shadow.cell != 0) return access(thread, word, ~Word{0}, true);
    return follows_atomic_accesses(thread, shadow, ~Word{0}, true);
  }

  bool access_atomically(int thread, Address object, Word mask, bool writes) override {
    const std::span<const Cell> cells = cells_of(shadow_of(object));
    for (std::size_t byte = 0; byte < cells.size(); ++byte) {
      if (cells.size() > 1 && (mask >> (8 * byte) & 1U) == 0) continue;
      if (!knows(thread, cells[byte].store_acq_rel_timestamp_) ||
          (writes && !knows(thread, cells[byte].load_acq_rel_timestamp_)))
        return false;
    }
    Sync& sync = saved_sync(object);
    rl::timestamp_t& last = (writes ? sync.writes : sync.reads)[thread];
    undo_.save(last);
    undo_.save(sync.mask);
    last = ++threads_[thread]->own_acq_rel_order_;
    sync.mask |= mask;
    return true;
  }

  void read_weakly(int thread, Address object) override {
    if (Sync* sync = find_sync(object))
      merge(saved_fences(thread).unacquired.data(), times_of(*sync));
  }

  void write_weakly(int thread, Address object) override {
    merge(times_of(saved_sync(object)), fences_[thread].released.data());
  }

  void fence(int thread, bool acquires, bool releases) override {
    Fences& fences = saved_fences(thread);
    if (acquires) merge(threads_[thread]->acq_rel_order_, fences.unacquired.data());
    if (releases) merge(fences.released.data(), threads_[thread]->acq_rel_order_);
  }

  [[nodiscard]] Word history(std::span<const int> threads,
                             std::span<const Stretch> memory) const override {
    Times latest{};
    Times known_to_all{};
    for (int slot = 0; slot < Width; ++slot) {
      const rl::timestamp_t own = threads_[slot]->own_acq_rel_order_;
      latest[slot] = known_to_all[slot] = own > first_times_[slot] ? own : 0;
      for (const int thread : threads)
        known_to_all[slot] = std::min(known_to_all[slot], threads_[thread]->acq_rel_order_[slot]);
    }
    RaceHistory<Width>& history = history_;
    history.restart(latest, known_to_all);
    Word name = 0;
    for (const int thread : threads) {
      history.add_clock(++name, threads_[thread]->acq_rel_order_);
      history.add_clock(++name, fences_[thread].unacquired.data());
      history.add_clock(++name, fences_[thread].released.data());
    }
    for_each_shadow(memory, [&](const Shadow& shadow, Word place) {
      for (std::uint32_t index = shadow.sync; index != 0; index = syncs_[index].next)
        history.add_clock(place + syncs_[index].object % word_size, times_of(syncs_[index]));
    });
    for_each_shadow(memory, [&](const Shadow& shadow, Word place) {
      for (std::uint32_t index = shadow.sync; index != 0; index = syncs_[index].next) {
        const Sync& sync = syncs_[index];
        history.add_accesses(~(place + sync.object % word_size), sync.reads.data(),
                             sync.writes.data());
      }
      for (const Cell& cell : cells_of(shadow))
        history.add_accesses(place++, cell.load_acq_rel_timestamp_, cell.store_acq_rel_timestamp_);
    });
    return history.value();
  }

private:
  using Cell = rl::var_data_impl<Width>;
  using Times = std::array<rl::timestamp_t, Width>;

  struct Fences {
    Times unacquired; // what the next acquire fence will learn
    Times released;   // what the last release fence knew
  };

  struct Sync {
    Address object;
    std::uint32_t next; // another object in the same word
    rl::sync_var<Width> clock;
    // The bytes and the times of atomic accesses, where those are noted.
    Word mask = 0;
    Times reads{};
    Times writes{};
  };

  struct alignas(word_size) Used {
    std::uint32_t cells = 1;
    std::uint32_t syncs = 1;
  };

  [[nodiscard]] Shadow& shadow_of(Address address) const {
    return shadows_[(address - heap_base) / word_size];
  }

  [[nodiscard]] std::span<const Cell> cells_of(const Shadow& shadow) const {
    if (shadow.cell == 0) return {};
    return {&cells_[shadow.cell], shadow.by_byte != 0 ? word_size : 1};
  }

  template <class Visit> void for_each_shadow(std::span<const Stretch> memory, Visit visit) const {
    for (const Stretch& stretch : memory) {
      for (std::size_t offset = 0; offset < stretch.size; offset += word_size)
        visit(shadow_of(stretch.start + offset), stretch.name + offset);
    }
  }

  /// Relacy keeps a clock's entries private; they are all that it holds.
  static rl::timestamp_t* times_of(Sync& sync) {
    static_assert(sizeof sync.clock == sizeof(Times));
    return reinterpret_cast<rl::timestamp_t*>(&sync.clock);
  }

  static void merge(rl::timestamp_t* into, const rl::timestamp_t* from) {
    for (int slot = 0; slot < Width; ++slot) into[slot] = std::max(into[slot], from[slot]);
  }

  [[nodiscard]] bool knows(int thread, const rl::timestamp_t* times) const {
    return std::equal(times, times + Width, threads_[thread]->acq_rel_order_, std::less_equal());
  }

  [[nodiscard]] bool follows_atomic_accesses(int thread, const Shadow& shadow, Word mask,
                                             bool writes) const {
    for (std::uint32_t index = shadow.sync; index != 0; index = syncs_[index].next) {
      const Sync& sync = syncs_[index];
      if ((sync.mask & mask) != 0 &&
          (!knows(thread, sync.writes.data()) || (writes && !knows(thread, sync.reads.data()))))
        return false;
    }
    return true;
  }

  Fences& saved_fences(int thread) {
    has_fences_ = true;
    undo_.save(fences_[thread]);
    return fences_[thread];
  }

  Sync& saved_sync(Address object) {
    Sync* const sync = find_sync(object);
    if (sync == nullptr) return *add_sync(object);
    undo_.save(sync->clock);
    return *sync;
  }

  bool access(Cell& cell, int thread, bool writes) {
    undo_.save((writes ? cell.store_acq_rel_timestamp_ : cell.load_acq_rel_timestamp_)[thread]);
    return writes ? cell.Cell::store(*threads_[thread]) : cell.Cell::load(*threads_[thread]);
  }

  void make_cells(Shadow& shadow, bool by_byte) {
    const std::uint32_t count = by_byte ? word_size : 1;
    if ((used_.cells + count) * sizeof(Cell) > pools().cells.size()) run_out_of_memory();
    undo_.save(used_);
    undo_.save(shadow);
    for (std::uint32_t index = 0; index < count; ++index) {
      void* const place = &cells_[used_.cells + index];
      if (shadow.cell == 0) new (place) Cell();
      else new (place) Cell(cells_[shadow.cell]);
    }
    shadow.cell = used_.cells;
    shadow.by_byte = by_byte ? 1 : 0;
    used_.cells += count;
  }

  [[nodiscard]] Sync* find_sync(Address object) const {
    for (std::uint32_t index = shadow_of(object).sync; index != 0; index = syncs_[index].next) {
      if (syncs_[index].object == object) return &syncs_[index];
    }
    return nullptr;
  }

  Sync* add_sync(Address object) {
    if ((used_.syncs + 1) * sizeof(Sync) > pools().syncs.size()) run_out_of_memory();
    Shadow& shadow = shadow_of(object);
    undo_.save(used_);
    undo_.save(shadow);
    Sync* const sync = new (&syncs_[used_.syncs]) Sync{object, shadow.sync, {}};
    shadow.sync = used_.syncs++;
    return sync;
  }

  Threads threads_;
  UndoLog& undo_;
  Shadow* shadows_ = pools().shadows.as<Shadow>();
  Cell* cells_ = pools().cells.as<Cell>();
  Sync* syncs_ = pools().syncs.as<Sync>();
  Used used_;
  Times first_times_{}; // which a slot has until it is used
  std::array<Fences, Width> fences_{};
  bool has_fences_ = false;
  mutable RaceHistory<Width> history_; // kept for its storage
};

/// Runs Relacy's threads once each, from the last to the first. The model's own threads have
/// stacks of their own, which the search switches and restores.
template <int Width> class RollCallScheduler {
public:
  struct shared_context_t {}; // NOLINT(readability-identifier-naming): Relacy's name for it

  RollCallScheduler(rl::test_params& /*params*/, shared_context_t& /*shared*/,
                    rl::thread_id_t /*dynamic_threads*/) {}

  rl::thread_id_t iteration_begin(rl::iteration_t /*iteration*/) { return --remaining_; }
  rl::thread_id_t schedule(rl::unpark_reason& /*reason*/, unsigned /*yield*/) {
    return --remaining_;
  }
  static bool iteration_end() { return true; }
  static rl::iteration_t iteration_count() { return 1; }
  static unsigned rand(unsigned /*limit*/, rl::sched_type /*type*/) { return 0; }
  static void get_state(std::ostream& /*to*/) {}
  static void set_state(std::istream& /*from*/) {}
  // No thread of the test parks, starts another or ends.
  static bool park_current_thread(bool /*timed*/, bool /*spurious*/) { std::terminate(); }
  static void unpark_thread(rl::thread_id_t /*thread*/, bool /*switches*/) { std::terminate(); }
  static rl::thread_id_t create_thread() { std::terminate(); }
  static rl::thread_finish_result thread_finished() { std::terminate(); }

private:
  rl::thread_id_t remaining_ = Width;
};

struct Job {
  UndoLog* undo = nullptr;
  const std::function<void(RaceDetector&)>* search = nullptr;
  std::exception_ptr error;
};
Job job; // Relacy constructs the test itself, with no arguments

template <int Width> struct SearchTest : rl::test_suite<SearchTest<Width>, Width> {
  void thread(unsigned index) {
    threads.at(index) = rl::ctx().threadx_;
    if (index != 0) rl::ctx().sched();
    try {
      RelacyDetector<Width> detector(threads, *job.undo);
      (*job.search)(detector);
    } catch (...) { // an exception must not leave a fiber
      job.error = std::current_exception();
    }
    rl::ctx().rl_until("the search is over", RL_INFO);
  }

  typename RelacyDetector<Width>::Threads threads{};
};

template <int Width> void run_test() {
  std::ostream silence(nullptr);
  rl::test_params params;
  params.output_stream = params.progress_stream = &silence;
  rl::run_test<SearchTest<Width>, RollCallScheduler<Width>>(params, silence, false);
}

} // namespace

void run_inside_relacy(bool many_threads, UndoLog& undo,
                       const std::function<void(RaceDetector&)>& search) {
  job = {.undo = &undo, .search = &search, .error = nullptr};
  if (many_threads) run_test<max_threads>();
  else run_test<few_threads>();
  if (job.error) std::rethrow_exception(std::exchange(job.error, nullptr));
}

} // namespace ctlpool::engine::cached
