#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "engine/cached/base/hasher.hpp"
#include "engine/cached/base/layout.hpp"

namespace ctlpool::engine::cached {

/// Subjects, each as its index plus one, and then zeros.
using SubjectList = std::array<std::uint8_t, max_subjects>;

/// The subjects that a state refers to, in the order in which its fingerprint met them. Two states
/// with one fingerprint differ only in which subject stands at each place.
struct SubjectOrder {
  SubjectList subjects{};

  /// Equal for equal orders.
  [[nodiscard]] Word key() const {
    const auto words = std::bit_cast<std::array<Word, max_subjects / word_size>>(subjects);
    return words[1] == 0 ? words[0] : Hasher::of(words[0], words[1], words[2], words[3]);
  }
  bool operator==(const SubjectOrder&) const = default;
};

/// Collects subjects in the order of their ranks.
class RankedSubjects {
public:
  void add(std::size_t subject, Word rank) {
    std::size_t place = count_++;
    for (; place > 0 && ranks_[place - 1] > rank; --place) {
      ranks_[place] = ranks_[place - 1];
      list_[place] = list_[place - 1];
    }
    ranks_[place] = rank;
    list_[place] = static_cast<std::uint8_t>(subject + 1);
  }
  [[nodiscard]] const SubjectList& list() const { return list_; }
  [[nodiscard]] std::size_t size() const { return count_; }

private:
  std::array<Word, max_subjects> ranks_; // NOLINT(*-member-init): only the first count_ are read
  SubjectList list_{};
  std::size_t count_ = 0;
};

} // namespace ctlpool::engine::cached
