#include "engine/cached/reduce/value_graph.hpp"

#include <algorithm>

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {
namespace {

/// One stands for all addresses.
Word as_a_value(Word word) { return in_model(without_tag(word)) ? heap_base : word; }

} // namespace

std::atomic<bool>& ValueGraph::is_relied_on(Address place, Word value) {
  return relied_on_[Hasher::of(place, value) % filter_size];
}

bool ValueGraph::has(Address place, Word from, Word to) {
  const Word hash = Hasher::of(place, from, as_a_value(to));
  std::atomic<Word>& recent = recent_[hash % capacity];
  if (from == to || recent.load(std::memory_order_relaxed) == hash) return true;
  const std::optional<Values> future = future_of(place, from); // an address has no known future
  if (future && std::ranges::find(future->all(), as_a_value(to)) == future->all().end())
    return false;
  recent.store(hash, std::memory_order_relaxed);
  return true;
}

bool ValueGraph::add(Address place, Word from, Word to) {
  if (has(place, from, to)) return false;
  const std::uint32_t index = count_++;
  if (index >= capacity) return true;
  changes_[index].from = from;
  changes_[index].to = as_a_value(to);
  changes_[index].place = place;
  return is_relied_on(place, from);
}

std::optional<ValueGraph::Values> ValueGraph::future_of(Address place, Word value) const {
  const std::uint32_t count = count_;
  if (count > capacity) return std::nullopt;
  Values future{.values = {value}, .count = 1};
  for (std::size_t next = 0; next < future.count; ++next) {
    if (in_model(without_tag(future.values[next]))) return std::nullopt;
    for (const Change& change : std::span(changes_).first(count)) {
      if (change.place != place || change.from != future.values[next] ||
          std::ranges::find(future.all(), change.to) != future.all().end())
        continue;
      if (future.count == Values::capacity) return std::nullopt;
      future.values[future.count++] = change.to;
    }
  }
  return future;
}

std::optional<ValueGraph::Values> ValueGraph::rely_on_future_of(Address place, Word value) {
  // Look again after marking: another process either sees the marks, or has been seen.
  for (std::size_t marked = 0;;) {
    const std::optional<Values> future = future_of(place, value);
    if (!future || future->count == marked) return future;
    for (const Word member : future->all()) is_relied_on(place, member) = true;
    marked = future->count;
  }
}

} // namespace ctlpool::engine::cached
