#include "engine/cached/race_detector.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <limits>
#include <ostream>

#include "engine/cached/region.hpp"
#include "engine/relacy/relacy.hpp"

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
  Region shadows{model_size / word_size * sizeof(Shadow)};
  Region cells{bytes};
  Region syncs{bytes / 4};
};

const Pools& pools() {
  static const Pools instance;
  return instance;
}

template <int Width> class RelacyDetector final : public RaceDetector {
public:
  using Threads = std::array<rl::thread_info_base*, Width>;

  RelacyDetector(const Threads& threads, UndoLog& undo) : threads_(threads), undo_(undo) {}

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
    Sync* sync = find_sync(object);
    if (sync != nullptr) undo_.save(sync->clock);
    else sync = add_sync(object);
    sync->clock.release(threads_[thread]);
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
  }

  [[nodiscard]] bool follows_everything(int thread) const override {
    // A slot that was never used still has its first timestamp, 1.
    return std::ranges::all_of(threads_, [&](const rl::thread_info_base* other) {
      return other->own_acq_rel_order_ <=
             std::max<rl::timestamp_t>(1, threads_[thread]->acq_rel_order_[other->index_]);
    });
  }

  bool access(int thread, Address word, Word mask, bool writes) override {
    Shadow& shadow = shadow_of(word);
    const bool whole = mask == ~Word{0};
    if (shadow.cell == 0 || (!whole && shadow.by_byte == 0)) make_cells(shadow, !whole);
    if (shadow.by_byte == 0) return access(cells_[shadow.cell], thread, writes);
    for (Cell* cell = &cells_[shadow.cell]; mask != 0; mask >>= 8U, ++cell) {
      if ((mask & 1U) != 0 && !access(*cell, thread, writes)) return false;
    }
    return true;
  }

  bool release_memory(int thread, Address word) override {
    return shadow_of(word).cell == 0 || access(thread, word, ~Word{0}, true);
  }

private:
  using Cell = rl::var_data_impl<Width>;

  struct Sync {
    Address object;
    std::uint32_t next; // another object in the same word
    rl::sync_var<Width> clock;
  };

  struct alignas(word_size) Used {
    std::uint32_t cells = 1;
    std::uint32_t syncs = 1;
  };

  [[nodiscard]] Shadow& shadow_of(Address address) const {
    return shadows_[(address - heap_base) / word_size];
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
