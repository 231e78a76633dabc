#include "trace/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

namespace ctlpool::trace {
namespace {

using Trace = std::span<const TraceStep>;

constexpr std::size_t longest_joined_text = 34;
constexpr std::size_t longest_cycle = 12;
constexpr std::size_t fewest_repeats = 2;

bool is_call(const TraceStep& step) { return step.is(Remark::call); }

/// A program's call has, and a scenario's step has not.
bool has_own_line(const TraceStep& call) { return !call.object.empty(); }

struct OpenCall {
  [[nodiscard]] bool admits(const TraceStep& step) const {
    const auto [outer, inner] = std::ranges::mismatch(call->frames, step.frames);
    return outer == call->frames.end() &&
           (!has_own_line(*call) ||
            (inner != step.frames.end() && inner->function == call->object));
  }

  const TraceStep* call;
  std::size_t row;
};

/// Whether both are inside the call that frame `depth` makes.
bool share_call(const TraceStep& one, const TraceStep& other, std::size_t depth) {
  return one.frames.size() > depth + 1 && other.frames.size() > depth + 1 &&
         std::ranges::equal(std::span(one.frames).first(depth + 1),
                            std::span(other.frames).first(depth + 1)) &&
         one.frames[depth + 1].function == other.frames[depth + 1].function;
}

class Folder {
public:
  explicit Folder(Trace trace)
      : trace_(trace), all_(all_rows(trace)), previous_(trace.size()), next_(trace.size()) {
    std::map<std::string, std::size_t> latest;
    for (std::size_t index = 0; index < trace.size(); ++index) {
      const auto [entry, is_first] = latest.try_emplace(trace[index].thread, index);
      if (is_first) continue;
      previous_[index] = &trace[entry->second];
      next_[std::exchange(entry->second, index)] = &trace[index];
    }
  }

  std::vector<Row> fold() {
    for (std::size_t index = 0; index < trace_.size(); ++index) {
      if (trace_[index].weight == Weight::plumbing) continue;
      const Row& row = rows_.emplace_back(row_from(index));
      index = row.step;
    }
    join_short_calls();
    count_repeats();
    return std::move(rows_);
  }

private:
  /// The outermost call that starts here and has nothing to show, or else this step alone.
  [[nodiscard]] Row row_from(std::size_t first) const {
    const TraceStep& step = trace_[first];
    for (std::size_t depth = 0; depth + 1 < step.frames.size(); ++depth) {
      if (previous_[first] != nullptr && share_call(*previous_[first], step, depth)) continue;
      const auto is_foldable = [&](const TraceStep& other) {
        return other.thread == step.thread && other.weight != Weight::key &&
               share_call(other, step, depth);
      };
      const Trace rest = trace_.subspan(first);
      const std::size_t count = std::ranges::find_if_not(rest, is_foldable) - rest.begin();
      if (count < 2) continue;
      const std::size_t last = first + count - 1;
      if (next_[last] == nullptr || share_call(*next_[last], step, depth)) continue;
      return {last, fmt::format("{}(): {} steps", step.frames[depth + 1].function, count),
              step.frames[depth], all_[first].is_indented};
    }
    return step.inside.empty() ? all_[first] : row_of_the_library(first);
  }

  [[nodiscard]] Row row_of_the_library(std::size_t first) const {
    const TraceStep& step = trace_[first];
    const auto goes_on = [&](const TraceStep& other) {
      return other.thread == step.thread && other.weight != Weight::key &&
             other.inside == step.inside && other.frames == step.frames;
    };
    const Trace rest = trace_.subspan(first);
    const std::size_t count = std::ranges::find_if_not(rest, goes_on) - rest.begin();
    Row row = all_[first + std::max<std::size_t>(count, 1) - 1];
    row.text = count < 2 ? fmt::format("{}(): {}", step.inside, step.text)
                         : fmt::format("{}(): {} steps", step.inside, count);
    return row;
  }

  /// A scenario's step that has one row under it, and no other thread's between, takes it in.
  void join_short_calls() {
    std::map<std::string, bool> call_goes_on; // whether the thread's next row is indented
    std::vector<bool> is_last_of_call(rows_.size());
    for (std::size_t index = rows_.size(); index-- > 0;) {
      bool& goes_on = call_goes_on[trace_[rows_[index].step].thread];
      is_last_of_call[index] = rows_[index].is_indented && !goes_on;
      goes_on = rows_[index].is_indented;
    }
    std::vector<Row> joined;
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      Row& row = rows_[index];
      if (is_last_of_call[index] && !joined.empty() && can_join(joined.back(), row))
        joined.back() = {row.step, joined.back().text + ": " + row.text,
                         has_own_line(trace_[joined.back().step]) ? joined.back().place : row.place,
                         joined.back().is_indented};
      else joined.push_back(std::move(row));
    }
    rows_ = std::move(joined);
  }

  [[nodiscard]] bool can_join(const Row& call, const Row& row) const {
    return is_call(trace_[call.step]) && trace_[call.step].thread == trace_[row.step].thread &&
           row.text.find(':') == std::string::npos &&
           call.text.size() + row.text.size() <= longest_joined_text;
  }

  [[nodiscard]] bool are_alike(const Row& one, const Row& other) const {
    const TraceStep& first = trace_[one.step];
    const TraceStep& second = trace_[other.step];
    return std::tie(one.text, one.place, first.thread, first.ctl, first.queue, first.stale) ==
           std::tie(other.text, other.place, second.thread, second.ctl, second.queue, second.stale);
  }

  /// How often the `length` rows from `first` on come again at once.
  [[nodiscard]] std::size_t repeats_of(std::size_t first, std::size_t length) const {
    std::size_t end = first + length;
    while (end < rows_.size() && are_alike(rows_[end], rows_[end - length])) ++end;
    return (end - first) / length - 1;
  }

  /// A loop shows its first round, and how many more there were.
  void count_repeats() {
    std::vector<Row> kept;
    for (std::size_t index = 0; index < rows_.size();) {
      std::size_t length = 1;
      while (length <= longest_cycle && repeats_of(index, length) < fewest_repeats) ++length;
      if (length > longest_cycle) {
        kept.push_back(rows_[index++]);
        continue;
      }
      const std::size_t repeats = repeats_of(index, length);
      std::ranges::copy(std::span(rows_).subspan(index, length), std::back_inserter(kept));
      index += (repeats + 1) * length;
      Row& last = kept.emplace_back(rows_[index - 1]);
      last.text = length == 1 ? fmt::format("... {} more times", repeats)
                              : fmt::format("... those {} rows, {} more times", length, repeats);
    }
    rows_ = std::move(kept);
  }

  Trace trace_;
  std::vector<Row> all_;
  std::vector<const TraceStep*> previous_; // of the same thread
  std::vector<const TraceStep*> next_;
  std::vector<Row> rows_;
};

} // namespace

std::vector<Row> all_rows(Trace trace) {
  std::vector<Row> rows;
  std::map<std::string, std::vector<OpenCall>> calls; // of each thread, the innermost last
  for (const TraceStep& step : trace) {
    Row& row = rows.emplace_back(Row{rows.size(), step.text});
    if (!step.frames.empty()) row.place = step.frames.back();
    if (step.is(Remark::note)) continue;
    std::vector<OpenCall>& open = calls[step.thread];
    if (is_call(step) && !has_own_line(step)) open.clear();
    // Once it has returned it is forgotten, since a worker's next task may have the same frames.
    while (!open.empty() && !open.back().admits(step)) open.pop_back();
    row.is_indented = !open.empty();
    if (is_call(step)) open.push_back({&step, row.step});
    if (is_call(step) || open.empty() || has_own_line(*open.back().call)) continue;
    // A scenario's step is no line of C++. It is shown at the first function that it enters.
    const std::vector<SourceFrame>& outer = open.back().call->frames;
    std::optional<SourceFrame>& place = rows[open.back().row].place;
    if (step.frames.size() > outer.size() &&
        place == (outer.empty() ? std::nullopt : std::optional(outer.back())))
      place = step.frames[outer.size()];
  }
  return rows;
}

std::vector<Row> folded_rows(Trace trace) { return Folder(trace).fold(); }

} // namespace ctlpool::trace
