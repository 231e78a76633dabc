#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

// What a step gives, and what a scenario may state that it gives.
namespace ctlpool::scenario {

/// One of these words, or from 0 up a number or a task's index.
enum class Answer : std::int32_t {
  ok = -14,
  refused,
  rejected,
  no,
  yes,
  ran,
  threw,
  cancelled,
  abandoned,
  timed_out,
  interrupted,
  unbounded,
  empty,
  unstated,
};
inline constexpr auto answer_words = std::to_array<std::string_view>(
    {"ok", "refused", "rejected", "false", "true", "ran", "threw", "cancelled", "abandoned",
     "timed-out", "interrupted", "unbounded", "empty"});
static_assert(static_cast<int>(Answer::unstated) == -1);

constexpr bool is_a_word(Answer answer) { return answer < Answer::unstated; }
constexpr std::size_t index_of_word(Answer word) {
  return static_cast<std::size_t>(static_cast<int>(word) - static_cast<int>(Answer::ok));
}
constexpr Answer word_at(std::size_t index) {
  return Answer{static_cast<int>(Answer::ok) + static_cast<int>(index)};
}
constexpr Answer yes_if(bool holds) { return holds ? Answer::yes : Answer::no; }
template <class Number> constexpr Answer number(Number value) {
  return Answer{static_cast<std::int32_t>(value)};
}

/// What the answers from 0 up stand for.
enum class Values : std::uint8_t { none, numbers, tasks, keep_alive_times };

/// All that one kind of step can give.
class Answers {
public:
  constexpr Answers(std::initializer_list<Answer> words, Values values = Values::none)
      : values_(values) {
    for (const Answer word : words) words_ |= 1U << index_of_word(word);
  }

  [[nodiscard]] constexpr bool has(Answer word) const {
    return (words_ >> index_of_word(word) & 1U) != 0;
  }
  [[nodiscard]] constexpr Values values() const { return values_; }

private:
  std::uint32_t words_ = 0;
  Values values_;
};

/// The results that a step is written with, as in `pool_size -> 1|2`.
struct Stated {
  std::array<Answer, 4> any_of{Answer::unstated, Answer::unstated, Answer::unstated,
                               Answer::unstated};

  explicit operator bool() const { return any_of[0] != Answer::unstated; }
  [[nodiscard]] bool allows(Answer answer) const { return std::ranges::count(any_of, answer) > 0; }
  bool operator==(const Stated&) const = default;
};

} // namespace ctlpool::scenario
