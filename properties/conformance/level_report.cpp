#include "properties/conformance/level_report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace ctlpool::conformance {
namespace {

constexpr int report_version = 1;

} // namespace

std::string LevelReport::text() const {
  if (const std::optional<Refutation>& refutation = finding.refutation) {
    if (level == 0) return fmt::format("refuted: {}: {}", refutation->kind, refutation->message);
    return fmt::format("refuted at level {}, run {}: {}: {}\n\n  {}", level, finding.runs,
                       refutation->kind, refutation->message, fmt::join(refutation->story, "\n  "));
  }
  const std::string runs =
      level == 1 ? fmt::format("scripts of {} commands", commands)
                 : fmt::format("{} of {} scenarios", level == 2 ? "free runs" : "forced schedules",
                               scenarios);
  std::string lines =
      fmt::format("level {}: {} {} agree, in {:.1f} s ({:.0f} a second)", level, finding.runs, runs,
                  seconds, static_cast<double>(finding.runs) / seconds);
  for (std::size_t index = 0; index < departure_texts.size(); ++index) {
    if (finding.departures[index] == 0) continue;
    lines += fmt::format("\n  departure {}, in {}: {}", departure_texts[index].name,
                         finding.departures[index], departure_texts[index].in_the_jdk);
  }
  return lines;
}

std::string LevelReport::json() const {
  nlohmann::json line = {{"format_version", report_version},
                         {"level", level},
                         {"verdict", finding.refutation ? "violated" : "bounded"},
                         {"seed", seed},
                         {"runs", finding.runs},
                         {"seconds", seconds},
                         {"departures", nlohmann::json::object()}};
  for (std::size_t index = 0; index < departure_texts.size(); ++index) {
    if (finding.departures[index] > 0)
      line["departures"][std::string(departure_texts[index].name)] = finding.departures[index];
  }
  if (const std::optional<Refutation>& refutation = finding.refutation) {
    line["violation"] = {{"property", refutation->kind},
                         {"message", refutation->message},
                         {"trace", refutation->story},
                         {"requests", refutation->transcript}};
  }
  return line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

} // namespace ctlpool::conformance
