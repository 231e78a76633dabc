#include "races/texts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "run/json.hpp"
#include "support/input.hpp"

namespace ctlpool::races {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_shown_bytes = std::size_t{1} << 20U;

std::string on_one_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return text;
}

nlohmann::ordered_json path_if_present(const fs::path& file) {
  return fs::exists(file) ? nlohmann::ordered_json(file.string()) : nullptr;
}

std::string heading_of(std::size_t part) {
  std::string heading(part_names.at(part));
  heading[0] = static_cast<char>(std::toupper(heading[0]));
  return heading;
}

std::string table_of(std::span<const Race> races) {
  std::string text = "| The right code | If instead | It breaks | Command |\n|---|---|---|---|\n";
  for (const Race& race : races) {
    const std::string breaks = race.property ? fmt::format("`{}`", race.breaks()) : "nothing";
    text += fmt::format("| {} | {} | {} | [`ctlpool races {}`](#{}) |\n", race.guard, race.change,
                        breaks, race.name, race.name);
  }
  return text;
}

} // namespace

std::string listing(std::span<const Race> races) {
  constexpr std::string_view columns = "{:<33} {:<18} {}\n";
  std::string text = fmt::format(columns, "race", "breaks", "what prevents it");
  for (const Race& race : races) {
    std::string guard = race.guard;
    std::erase(guard, '`');
    text += fmt::format(columns, race.name, race.breaks(), guard);
  }
  const auto harmless = std::ranges::count(races, "harmless", &Race::breaks);
  return text + fmt::format("\n{} races and {} harmless changes; `ctlpool races NAME` shows one\n",
                            std::ssize(races) - harmless, harmless);
}

std::string json_line(const Race& race) {
  const nlohmann::ordered_json line{
      {"format", run::format_version},
      {"name", race.name},
      {"part", part_names.at(race.part)},
      {"property", race.property ? nlohmann::ordered_json(race.breaks()) : nullptr},
      {"harmless", !race.property},
      {"in_jdk", race.in_jdk},
      {"guard", race.guard},
      {"change", race.change},
      {"explanation", on_one_line(race.explanation)},
      {"source", on_one_line(race.source)},
      {"scenario", path_if_present(race.scenario())},
      {"program", path_if_present(race.program())},
      {"patch", path_if_present(race.folder / "change.patch")},
      {"extension", path_if_present(race.folder / "extension.hpp")},
      {"corrected", path_if_present(race.folder / "corrected.hpp")},
  };
  return line.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

std::string account(const Race& race) {
  std::string text =
      fmt::format("{}: {}\n\nRight: {}.\nHere:  {}.\n\n{}\n\nSource: {}\n\n", race.name,
                  race.breaks(), race.guard, race.change, race.explanation, race.source);
  for (const char* const name :
       {"change.patch", "extension.hpp", "corrected.hpp", "scenario.toml", "program.cpp"}) {
    if (const fs::path file = race.folder / name; fs::exists(file))
      text +=
          fmt::format("==== {}\n{}\n", file.string(), support::read_file(file, max_shown_bytes));
  }
  return text;
}

std::string markdown(std::span<const Race> races) {
  std::string text;
  while (!races.empty()) {
    const std::size_t part = races.front().part;
    const std::span<const Race> group = races.first(std::ranges::count(races, part, &Race::part));
    text += fmt::format("\n## {}\n\n{}", heading_of(part), table_of(group));
    for (const Race& race : group)
      text +=
          fmt::format("\n### {}\n\n{}\n\nSource: {}\n", race.name, race.explanation, race.source);
    races = races.subspan(group.size());
  }
  return text;
}

} // namespace ctlpool::races
