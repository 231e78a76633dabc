#include "replay/schedule_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/digest.hpp"
#include "support/input.hpp"

namespace ctlpool::replay {
namespace {

// Keys are sorted, so that the checksum does not depend on their order in the file.
using Json = nlohmann::json;

constexpr std::string_view format_name = "ctlpool-schedule";
constexpr int max_depth = 8;
constexpr int most_behind = 1'000'000;
constexpr std::size_t longest_quote = 120; // the library quotes the input

std::string dump(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

std::string checksum_of(const Json& json) { return support::Digest().add(dump(json)).hex(); }

void write_attachment(Json& json, const char* key, const std::optional<Attachment>& file) {
  if (file) json[key] = {{"name", file->name}, {"text", file->text}};
}

std::optional<Attachment> read_attachment(const Json& json, const char* key) {
  if (!json.contains(key)) return std::nullopt;
  Attachment file{json.at(key).at("name"), json.at(key).at("text")};
  if (file.name.empty() || file.name == "." || file.name == ".." ||
      file.name.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
    throw std::runtime_error(support::quote(file.name) + " is not the name of a file");
  return file;
}

template <class Enum>
Enum read_name(const Json& json, std::string_view kind, support::Words names) {
  return static_cast<Enum>(support::require_keyword(kind, json.get<std::string>(), names, {}));
}

int read_number(const Json& json, int most = UINT8_MAX) {
  if (!json.is_number_unsigned() || json > most)
    throw std::runtime_error(
        fmt::format("a move holds something other than a number from 0 to {}", most));
  return json;
}

SavedMove read_move(const Json& json) {
  SavedMove saved{{read_number(json.at(0)),
                   read_name<engine::Operation>(json.at(2), "operation", engine::operation_names)},
                  json.at(1),
                  json.at(3)};
  for (const Json& choice : json.at(4).get_ref<const Json::array_t&>())
    saved.move.choices.push_back(read_number(choice));
  if (json.size() > 5) saved.move.behind = read_number(json.at(5), most_behind);
  return saved;
}

SavedSchedule read_schedule(Json json) {
  if (!json.is_object() || json.value("format", Json()) != format_name)
    throw std::runtime_error("this is not a file that --save-schedule wrote");
  if (json.at("format_version") != format_version)
    throw std::runtime_error(
        fmt::format("this program reads schedules of format version {} only", format_version));
  const std::string checksum = json.at("checksum");
  json.erase("checksum");
  if (checksum != checksum_of(json))
    throw std::runtime_error("the checksum is wrong: the schedule was edited after it was saved");

  const bool is_program = json.contains("program");
  SavedSchedule saved{
      json.at("name"),
      read_name<scenario::Property>(json.at("property"), "property", scenario::property_names),
      is_program,
      json.at(is_program ? "program" : "scenario"),
      {json.at("variant"), read_attachment(json, "patch"), read_attachment(json, "extension")}};
  for (const Json& move : json.at("moves").get_ref<const Json::array_t&>())
    saved.moves.push_back(read_move(move));
  return saved;
}

} // namespace

std::string to_text(const SavedSchedule& saved) {
  Json json{{"format", format_name},
            {"format_version", format_version},
            {"name", saved.name},
            {"property", name_of(saved.property)},
            {saved.is_program ? "program" : "scenario", saved.content},
            {"variant", saved.code.variant},
            {"moves", Json::array()}};
  write_attachment(json, "patch", saved.code.patch);
  write_attachment(json, "extension", saved.code.extension);
  std::vector<std::string> moves;
  for (const auto& [move, thread, function] : saved.moves) {
    json["moves"].push_back({move.thread, thread, name_of(move.operation), function, move.choices});
    if (move.behind != 0) json["moves"].back().push_back(move.behind);
    moves.push_back("\n    " + dump(json["moves"].back()));
  }

  // A move a line, so that a schedule under version control has a diff worth reading.
  std::string text = "{\n";
  for (const auto& [key, value] : json.get_ref<const Json::object_t&>()) {
    if (key != "moves") text += fmt::format("  \"{}\": {},\n", key, dump(value));
  }
  return text + fmt::format("  \"moves\": [{}\n  ],\n  \"checksum\": \"{}\"\n}}\n",
                            fmt::join(moves, ","), checksum_of(json));
}

SavedSchedule parse(std::string_view text, const std::string& file) try {
  if (support::depth_of_json(text) > max_depth)
    throw std::runtime_error("it is nested too deeply for a schedule");
  return read_schedule(Json::parse(text));
} catch (const Json::parse_error& error) {
  const std::size_t line = std::ranges::count(text.substr(0, error.byte - 1), '\n') + 1;
  throw support::InputError({file, line}, error.byte > text.size()
                                              ? "the schedule is cut short"
                                              : "this is not a schedule as it was saved");
} catch (const Json::exception& error) {
  throw support::InputError({file}, "this is not a schedule as it was saved: " +
                                        std::string(error.what()).substr(0, longest_quote));
} catch (const support::InputError& error) {
  throw support::InputError({file}, error.cause);
} catch (const std::runtime_error& error) {
  throw support::InputError({file}, error.what());
}

} // namespace ctlpool::replay
