#pragma once

#include <cstdint>

// Lipton's reduction ("Reduction: a method of proving properties of parallel programs", 1975).
namespace ctlpool::engine::cached {

/// How an operation commutes with the operations of other threads.
enum class Mover : std::uint8_t {
  both,
  right, // it could as well come later, as taking a lock. It may block, so it starts a step
  left,  // it could as well come earlier, as releasing a lock
  neither,
  neither_and_first, // and it starts a step, because it may block or must let other threads run
};

/// Merges operations into a step of the form
/// [one `right`] [one `neither`] [any number of `left`], with `both` anywhere.
class StepShape {
public:
  /// A loop of operations that commute with everything must still end its step some time.
  static constexpr int most_operations = 1000;

  void start(bool merges) {
    room_ = merges ? most_operations : 0;
    merged_ = 0;
    is_committed_ = false;
  }

  /// Whether the operation may join the step. If not, the thread stops before it.
  bool admits(Mover mover) {
    const bool commutes =
        mover == Mover::both || mover == Mover::left || (mover == Mover::neither && !is_committed_);
    return commutes && ++merged_ <= room_;
  }

  void add(Mover mover) { is_committed_ |= mover != Mover::both && mover != Mover::right; }

  [[nodiscard]] bool is_committed() const { return is_committed_; }
  [[nodiscard]] bool has_one_operation() const { return merged_ == 0; }

private:
  int room_ = 0;
  int merged_ = 0;
  bool is_committed_ = false; // only left movers may follow
};

} // namespace ctlpool::engine::cached
