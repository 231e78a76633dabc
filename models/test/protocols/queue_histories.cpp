// A program for `ctlpool check`, which shows that the native shim's queue is linearizable and loses
// no wake-up. queue_histories.sh runs it. The arguments are a bug of seeded.patch, with _ for a
// space, or "none", and then:
//
//   SHIM CAPACITY RESERVED BEFORE SCRIPT...
//
// The main thread runs BEFORE alone, unless that is "-". Then each script runs on a thread of its
// own, the first on the main thread. A capacity of 0 is no bound.

#include <algorithm>
#include <atomic>
#include <cassert>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <semaphore>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "seeded.hpp"

#include "ctlpool/native/fifo_queue.hpp"
#include "ctlpool/native_shim.hpp"
#include "queue_calls.hpp"

namespace ctlpool::test::protocols {
namespace {

/// In the order of Call: offer, take, timed take, poll, remove the first task, drain, ids, size.
constexpr std::string_view letters = "otTprdis";
constexpr char interrupt_main = '!';
constexpr char replace = '+'; // offers a task if the call before it has taken one

/// The native shim, but it polls once where that goes by the clock.
struct ExactShim : NativeShim {
  struct Spinning : NativeShim::Spinning {
    static constexpr int yields_before_parking = 1;
  };

  template <class Count> static bool spin_until(Count count) { return count() != 0; }

  template <class Look> static native::Traffic watch(Look look) {
    const std::uint64_t taken_before = look().taken;
    const native::Progress after = look();
    if (after.taken == taken_before) return native::Traffic::still;
    return after.has_backlog ? native::Traffic::backed_up : native::Traffic::flowing;
  }
};

/// For longer histories. Its lock and semaphore are the engine's, which take one step.
struct CoarseShim : ExactShim {
  using Mutex = std::mutex;
  using Counter = Atomic<std::uint64_t>;

  struct Semaphore : std::binary_semaphore {
    Semaphore() : std::binary_semaphore(0) {}
    bool acquire(Deadline deadline) {
      if (deadline != native::never) return try_acquire_until(deadline);
      std::binary_semaphore::acquire();
      return true;
    }
  };

  static native::Parker<CoarseShim>& current_parker() {
    thread_local native::Parker<CoarseShim> parker;
    return parker;
  }

  struct Thread {
    static bool interrupted() { return current_parker().clear_interrupt(); }
  };
};

/// One call is before another if the second has seen the record of its end. An exact history may
/// also see an older record, so the record hides no race and no stale load.
template <class Shim, bool IsExact> class History {
public:
  History(std::size_t capacity, std::size_t reserved, const std::vector<std::string_view>& scripts)
      : capacity_(capacity), queue_(capacity, reserved), scripts_(scripts) {
    for (const std::string_view script : scripts) {
      firsts_.push_back(sides_.size());
      for (const char letter : script) {
        if (letter == interrupt_main) continue;
        assert(letter == replace || letters.find(letter) != letters.npos);
        sides_.push_back({.call = letter == replace ? Call::offer : Call(letters.find(letter)),
                          .task = numbered(TaskId{sides_.size() + first_id})});
      }
    }
    ended_before_.resize(sides_.size());
  }

  void run() {
    run_script(0);
    std::vector<std::thread> others;
    for (std::size_t script = 2; script < scripts_.size(); ++script)
      others.emplace_back([this, script] { run_script(script); });
    run_script(1);
    for (std::thread& other : others) other.join();
    left_ = numbers_of(queue_.ids());
    assert(can_be_ordered(0, {}));
  }

private:
  using Set = unsigned; // a bit for each call

  void run_script(std::size_t script) {
    std::size_t next = firsts_[script];
    for (const char letter : scripts_[script]) {
      if (letter == interrupt_main) main_.interrupt();
      else if (letter == replace && sides_[next - 1].answer.empty()) ++next;
      else run_call(next++);
    }
  }

  void run_call(std::size_t call) {
    ended_before_[call] =
        ended_.load(IsExact ? std::memory_order_acquire : std::memory_order_seq_cst);
    sides_[call].answer = perform(queue_, sides_[call], std::chrono::seconds(1));
    sides_[call].done = true;
    ended_.fetch_or(Set{1} << call,
                    IsExact ? std::memory_order_release : std::memory_order_seq_cst);
  }

  /// Whether the other calls, in some order that keeps to real time, do the same to a plain list.
  bool can_be_ordered(Set placed, const Numbers& list) const {
    if (placed + 1 == Set{1} << sides_.size()) return list == left_;
    for (std::size_t call = 0; call < sides_.size(); ++call) {
      if ((placed >> call & 1) != 0 || (ended_before_[call] & ~placed) != 0) continue;
      const Side& side = sides_[call];
      Numbers after = list;
      const bool fits =
          !side.done || was_interrupted(call) || predict(after, capacity_, side) == side.answer;
      if (fits && can_be_ordered(placed | Set{1} << call, after)) return true;
    }
    return false;
  }

  bool was_interrupted(std::size_t call) const {
    if (sides_[call].call != Call::take || !sides_[call].answer.empty()) return false;
    assert(call < firsts_[2] && scripts_.back().find(interrupt_main) != std::string_view::npos);
    return true;
  }

  const std::size_t capacity_;
  native::FifoQueue<Shim, /*SmallestBlock=*/1> queue_;
  const std::vector<std::string_view> scripts_;
  decltype(Shim::current_parker()) main_ = Shim::current_parker();
  std::vector<std::size_t> firsts_; // each script's first call
  std::vector<Side> sides_;
  std::vector<Set> ended_before_;
  std::atomic<Set> ended_ = 0;
  Numbers left_;
};

void run(const std::vector<std::string_view>& words) {
  std::string bug(words.at(0));
  std::ranges::replace(bug, '_', ' ');
  seeded_bug = bug;
  const std::size_t bound = std::atoi(words.at(2).data());
  const std::size_t capacity = bound == 0 ? unbounded : bound;
  const std::size_t reserved = std::atoi(words.at(3).data());
  std::vector<std::string_view> scripts(words.begin() + 4, words.end());
  if (scripts.at(0) == "-") scripts[0] = "";
  assert(scripts.size() > 2 && (words[1] == "exact" || words[1] == "coarse"));
  if (words[1] == "exact") History<ExactShim, true>(capacity, reserved, scripts).run();
  else History<CoarseShim, false>(capacity, reserved, scripts).run();
}

} // namespace
} // namespace ctlpool::test::protocols

int main(int count, char** arguments) {
  ctlpool::test::protocols::run({arguments + 1, arguments + count});
}
