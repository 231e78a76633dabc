// A scenario announces its steps. A program's calls of the library are read off its call stacks.

#include <algorithm>
#include <map>
#include <optional>

#include "support/origin.hpp"
#include "trace/wording.hpp"

namespace ctlpool::trace {
namespace {

/// The frame from which the program has last entered an executor, a pool or a future.
std::optional<std::size_t> entrance_in(const std::vector<SourceFrame>& frames) {
  for (std::size_t inner = frames.size(); inner-- > 1;) {
    const std::string_view header = support::executor_header(frames[inner].file);
    if (header.empty() || !support::executor_header(frames[inner - 1].file).empty()) continue;
    const std::string& name = frames[inner].function;
    const bool only_copies_or_drops =
        name.find("Basic") != std::string::npos || name.starts_with("operator");
    if (header == "task.hpp" || header.find("queue") != std::string::npos ||
        (only_copies_or_drops && !name.ends_with("Executor")))
      return std::nullopt;
    return inner - 1;
  }
  return std::nullopt;
}

struct AnnouncedCall {
  std::size_t row;
  bool names_a_task = false;
};

class CallFinder {
public:
  void add(Moment moment) {
    if (moment.step.is_operation()) follow(moment);
    moments_.push_back(std::move(moment));
  }
  std::vector<Moment> take() { return std::move(moments_); }

private:
  [[nodiscard]] bool is_inside(const AnnouncedCall& call, const TraceStep& step) const {
    const TraceStep& start = moments_[call.row].step;
    const std::vector<SourceFrame>& outer = start.frames;
    return step.frames.size() > outer.size() &&
           std::ranges::equal(outer, std::span(step.frames).first(outer.size())) &&
           step.frames[outer.size()].function == start.object;
  }

  void follow(Moment& moment) {
    TraceStep& step = moment.step;
    std::vector<AnnouncedCall>& open = open_[step.thread];
    while (!open.empty() && !is_inside(open.back(), step)) open.pop_back();
    const std::optional<std::size_t> entrance = entrance_in(step.frames);
    if (!entrance) return;
    const std::string function = step.frames[*entrance + 1].function;
    const bool is_open =
        !open.empty() && moments_[open.back().row].step.frames.size() == *entrance + 1;
    // A loop calls from the same line each time, and only the new task tells.
    const bool comes_again = is_open && open.back().names_a_task && !moment.new_tasks.empty() &&
                             !function.starts_with("invoke_");
    if (comes_again) open.pop_back();
    if (!is_open || comes_again) open.push_back(announce(step, *entrance, function));
    moments_[open.back().row].step.text += moment.new_tasks;
    open.back().names_a_task |= !moment.new_tasks.empty();
    if (moment.is_on_ctl && function.starts_with("is_")) {
      step.text = step.text.substr(step.text.find(": ") + 2); // the call's row says who reads it
      step.weight = Weight::key;
    }
  }

  AnnouncedCall announce(const TraceStep& first, std::size_t entrance,
                         const std::string& function) {
    const TraceStep& before = moments_.empty() ? first : moments_.back().step;
    const auto outer = std::span(first.frames).first(entrance + 1);
    moments_.push_back({{.thread = first.thread,
                         .kind = Remark::call,
                         .text = function.starts_with('~') ? "destroy the executor" : function,
                         .object = function,
                         .frames = {outer.begin(), outer.end()},
                         .ctl = before.ctl,
                         .queue = before.queue,
                         .weight = Weight::key}});
    return {moments_.size() - 1};
  }

  std::vector<Moment> moments_;
  std::map<std::string, std::vector<AnnouncedCall>> open_; // of each thread, the innermost last
};

} // namespace

std::vector<Moment> with_calls_of_the_library(std::vector<Moment> moments) {
  CallFinder finder;
  for (Moment& moment : moments) finder.add(std::move(moment));
  return finder.take();
}

} // namespace ctlpool::trace
