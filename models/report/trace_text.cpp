#include "report/trace_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "run/json.hpp"
#include "support/input.hpp"
#include "trace/rows.hpp"

namespace ctlpool::report {
namespace {

using trace::Row;

namespace fs = std::filesystem;
using trace::SourceFrame;
using trace::TraceStep;

constexpr std::size_t most_columns = 10;   // beyond that, each row names its thread
constexpr std::size_t widest_stagger = 64; // from the first column to the last
constexpr std::size_t widest_text = 48;
constexpr std::size_t widest_code = 60;
constexpr std::size_t rows_kept_at_each_end = 40;
constexpr std::size_t most_stale_reads_explained = 3;

// Parameters of ANSI's "select graphic rendition".
constexpr std::string_view plain;
constexpr std::string_view bold = "1";
constexpr std::string_view faint = "2";
constexpr std::string_view alarm = "1;31";
constexpr std::string_view warning = "1;33";
constexpr auto thread_colours = std::to_array<std::string_view>({"36", "35", "32", "34"});

std::string cut(std::string text, std::size_t width) {
  std::ranges::replace(text, '\n', ' ');
  return text.size() <= width ? text : text.substr(0, width - 3) + "...";
}

std::string place_of(const SourceFrame& frame) {
  return fmt::format("{}:{}", fs::path(frame.file).filename().string(), frame.line);
}

std::string ctl_of(const TraceStep& step) {
  if (!step.ctl) return {};
  return fmt::format("{}/{}", run_state_name(*step.ctl), worker_count_of(*step.ctl));
}

std::string queue_of(const TraceStep& step) {
  return step.ctl ? fmt::format("[{}]", fmt::join(step.queue, " ")) : "";
}

struct Cell {
  std::string text;
  std::string_view colour = plain;
};

/// Its participants are then accesses or a crash, and otherwise threads that wait.
bool is_about_memory(scenario::Property property) {
  using enum scenario::Property;
  return property == no_data_race || property == no_use_after_free || property == no_leak ||
         property == no_crash || property == no_uninitialised_read;
}

/// Lines of cells, with each column as wide as its widest cell.
class Grid {
public:
  void add(std::vector<Cell> cells) {
    widths_.resize(std::max(widths_.size(), cells.size()));
    for (std::size_t column = 0; column < cells.size(); ++column)
      widths_[column] = std::max(widths_[column], cells[column].text.size());
    while (!cells.empty() && cells.back().text.empty()) cells.pop_back();
    lines_.push_back(std::move(cells));
  }

  template <class Paint> std::string text(const Paint& paint) const {
    std::string text;
    for (const std::vector<Cell>& cells : lines_) {
      std::size_t gap = 2;
      for (std::size_t column = 0; column < cells.size(); ++column) {
        if (widths_[column] == 0) continue;
        text += std::string(gap, ' ') + paint(cells[column]);
        gap = widths_[column] - cells[column].text.size() + 2;
      }
      text += '\n';
    }
    return text;
  }

private:
  std::vector<std::vector<Cell>> lines_;
  std::vector<std::size_t> widths_;
};

std::string quoted_output(std::string_view output) {
  std::string text = output.empty() ? "" : "  on this schedule the program printed:\n";
  while (!output.empty()) {
    std::string line(support::take_line(output));
    std::ranges::replace(line, '\t', ' ');
    text += "  | " + run::printable(line) + "\n";
  }
  return text;
}

class Printer {
public:
  Printer(const trace::Violation& violation, const TraceStyle& style)
      : violation_(violation), style_(style),
        rows_(style.is_full ? trace::all_rows(violation.trace)
                            : trace::folded_rows(violation.trace)),
        has_pool_(!violation.trace.empty() && violation.trace.back().ctl) {
    if (!style.is_full && rows_.size() > 3 * rows_kept_at_each_end) {
      rows_left_out_ = rows_.size() - 2 * rows_kept_at_each_end;
      rows_.erase(rows_.begin() + rows_kept_at_each_end, rows_.end() - rows_kept_at_each_end);
    }
    place_columns();
  }

  [[nodiscard]] std::string steps() const {
    if (rows_.empty()) return {};
    Grid grid;
    std::string heads;
    for (const std::string& thread : threads_) {
      if (threads_.size() <= most_columns)
        heads += std::string(offsets_.at(thread) - heads.size(), ' ') + thread;
    }
    grid.add({{heads, bold}, {has_pool_ ? "ctl" : "", bold}, {has_pool_ ? "queue" : "", bold}});
    const TraceStep* before = nullptr;
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      if (rows_left_out_ > 0 && index == rows_kept_at_each_end)
        grid.add({{fmt::format("... {} rows; see --full-trace", rows_left_out_), faint}});
      grid.add(cells_of(rows_[index], before));
      before = &violation_.trace[rows_[index].step];
    }
    return text_of(grid);
  }

  /// What the rows cannot hold: who is left waiting or racing, stale reads, and where the files
  /// are.
  [[nodiscard]] std::string remarks() const {
    Grid parties;
    for (const trace::Participant& party : violation_.participants) {
      std::vector<Cell> cells{{party.thread + " " + party.doing, alarm}};
      if (!party.frames.empty()) {
        const SourceFrame& frame = party.frames.back();
        cells.insert(cells.end(), {{(frame.is_lambda ? "in a lambda of " : "in ") + frame.function},
                                   {place_of(frame), faint}});
        if (!has_pool_ || is_about_memory(violation_.property)) cells.push_back({code_at(frame)});
      }
      parties.add(std::move(cells));
    }
    std::vector<std::string> stale;
    for (const Row& row : rows_) {
      const std::string& why = violation_.trace[row.step].stale;
      if (!why.empty()) stale.push_back("  " + paint({"stale: " + why, warning}) + "\n");
    }
    const std::size_t shown = std::min(stale.size(), most_stale_reads_explained);
    return fmt::format("{}{}{}", text_of(parties), fmt::join(std::span(stale).last(shown), ""),
                       folders());
  }

  [[nodiscard]] std::string paint(const Cell& cell) const {
    std::string text = run::printable(cell.text);
    if (!style_.has_colour || cell.colour.empty()) return text;
    return fmt::format("\x1B[{}m{}\x1B[0m", cell.colour, text);
  }

private:
  [[nodiscard]] std::string text_of(const Grid& grid) const {
    return grid.text([this](const Cell& cell) { return paint(cell); });
  }

  [[nodiscard]] std::string label_of(const Row& row) const {
    const bool is_stale = !violation_.trace[row.step].stale.empty();
    return (row.is_indented ? "  " : "") +
           (style_.is_full ? row.text : cut(row.text, widest_text)) + (is_stale ? " (stale)" : "");
  }

  /// A row holds one thread's text, so columns may overlap when there are many.
  void place_columns() {
    std::map<std::string, std::size_t> widths;
    for (const Row& row : rows_) {
      std::size_t& width = widths[violation_.trace[row.step].thread];
      width = std::max(width, label_of(row).size());
    }
    for (const TraceStep& step : violation_.trace) {
      if (widths.contains(step.thread) && offsets_.emplace(step.thread, 0).second)
        threads_.push_back(step.thread);
    }
    const std::size_t widest = widest_stagger / std::max<std::size_t>(threads_.size(), 2);
    std::size_t offset = 0;
    for (const std::string& thread : threads_) {
      offsets_[thread] = offset;
      offset += std::max(std::min(widths[thread], widest), thread.size()) + 2;
    }
  }

  [[nodiscard]] std::vector<Cell> cells_of(const Row& row, const TraceStep* before) const {
    const TraceStep& step = violation_.trace[row.step];
    const std::size_t column = std::ranges::find(threads_, step.thread) - threads_.begin();
    std::string_view colour = thread_colours.at(column % thread_colours.size());
    if (!step.stale.empty()) colour = warning;
    if (step.is(trace::Remark::access)) colour = alarm;
    const std::string margin = threads_.size() <= most_columns
                                   ? std::string(offsets_.at(step.thread), ' ')
                                   : fmt::format("{:11} ", step.thread);
    const bool changes =
        before == nullptr || before->ctl != step.ctl || before->queue != step.queue;
    const bool shows_pool = changes || style_.is_full;
    return {{margin + label_of(row), colour},
            {shows_pool ? ctl_of(step) : ""},
            {shows_pool ? queue_of(step) : ""},
            {row.place ? place_of(*row.place) : "", faint},
            {row.place && !has_pool_ ? code_at(*row.place) : ""}};
  }

  [[nodiscard]] std::string code_at(const SourceFrame& frame) const {
    const auto file = violation_.sources.find(frame.file);
    if (file == violation_.sources.end() || !file->second.contains(frame.line)) return {};
    const std::string& line = file->second.at(frame.line);
    return cut(line.substr(std::min(line.find_first_not_of(" \t"), line.size())), widest_code);
  }

  /// The reference has relative paths. A variant's lines are those of its patched copy.
  [[nodiscard]] std::string folders() const {
    std::set<fs::path> folders;
    for (const auto& [file, lines] : violation_.sources) {
      if (file.starts_with('/')) folders.insert(fs::path(file).parent_path().lexically_normal());
    }
    std::string text;
    std::error_code ignored;
    for (const fs::path& folder : folders) {
      const fs::path near = folder.lexically_relative(fs::current_path(ignored));
      if (near == ".") continue;
      const fs::path& shown = near.empty() || *near.begin() == ".." ? folder : near;
      text += "  " + paint({fmt::format("the files are in {}/", shown.string()), faint}) + "\n";
    }
    return text;
  }

  const trace::Violation& violation_;
  TraceStyle style_;
  std::vector<Row> rows_;
  bool has_pool_;
  std::size_t rows_left_out_ = 0;
  std::vector<std::string> threads_;
  std::map<std::string, std::size_t> offsets_;
};

} // namespace

std::string trace_text(const trace::Violation& violation, const TraceStyle& style) {
  return trace_text(fmt::format("violated: {}", name_of(violation.property)), violation, style);
}

std::string trace_text(const std::string& verdict, const trace::Violation& violation,
                       const TraceStyle& style) {
  const Printer printer(violation, style);
  std::string text =
      fmt::format("{}    {}\n", printer.paint({verdict, alarm}), run::printable(violation.message));
  for (const std::string& part :
       {printer.steps(), printer.remarks(), quoted_output(violation.output)}) {
    if (!part.empty()) text += "\n" + part;
  }
  return text;
}

} // namespace ctlpool::report
