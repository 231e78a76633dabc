#include "run/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>

#include "support/input.hpp"
#include "trace/rows.hpp"

namespace ctlpool::run {
namespace {

using Json = nlohmann::ordered_json;
using namespace trace;

constexpr int max_depth = 32;
// The last is no state: a broken variant can reach it.
constexpr auto run_states = std::to_array<Ctl>(
    {Ctl::running, Ctl::shutdown, Ctl::stop, Ctl::tidying, Ctl::terminated, Ctl{INT32_MIN}});

std::string dump(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

// ---- Writing

template <class Items, class Write> Json list_of(const Items& items, Write write) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(write(item));
  return list;
}

Json write_ctl(Ctl c) { return {{"state", run_state_name(c)}, {"count", worker_count_of(c)}}; }

Json write_transition(const std::pair<Ctl, Ctl>& edge) {
  return Json::array({write_ctl(edge.first), write_ctl(edge.second)});
}

Json write_outcome(const scenario::Outcome& outcome) {
  Json json = Json::object();
  for (const auto& [task, fate] : outcome) json[task] = name_of(fate);
  return json;
}

Json write_fates(const scenario::Fates& fates) {
  Json json = Json::object();
  for (const auto& [task, reached] : fates)
    json[task] = list_of(reached, [](scenario::Fate fate) { return name_of(fate); });
  return json;
}

Json write_frame(const SourceFrame& frame) {
  Json json{{"function", frame.function}, {"file", frame.file}, {"line", frame.line}};
  if (frame.is_lambda) json["lambda"] = true;
  return json;
}

Json write_step(const TraceStep& step) {
  Json json{{"thread", step.thread},
            {"operation", name_of(step.kind)},
            {"text", step.text},
            {"object", step.object}};
  if (!step.frames.empty()) json.update(write_frame(step.frames.back()));
  json["frames"] = list_of(step.frames, write_frame);
  if (step.ctl) json["ctl"] = write_ctl(*step.ctl);
  json["queue"] = step.queue;
  json["weight"] = weight_names.at(static_cast<std::size_t>(step.weight));
  if (!step.stale.empty()) json["stale"] = step.stale;
  if (!step.inside.empty()) json["inside"] = step.inside;
  return json;
}

Json write_row(const Row& row) {
  Json json{{"step", row.step}, {"text", row.text}, {"indented", row.is_indented}};
  if (row.place) json["place"] = write_frame(*row.place);
  return json;
}

Json write_participant(const Participant& party) {
  return {{"thread", party.thread},
          {"doing", party.doing},
          {"frames", list_of(party.frames, write_frame)}};
}

Json write_move(const engine::Move& move) {
  Json json = Json::array({move.thread, move.operation, move.choices});
  if (move.behind != 0) json.push_back(move.behind);
  return json;
}

Json write_sources(const Excerpts& sources) {
  Json json = Json::object();
  for (const auto& [file, lines] : sources) json[file] = lines; // pairs of number and text
  return json;
}

Json write_violation(const Violation& violation) {
  Json json{{"property", name_of(violation.property)},
            {"message", violation.message},
            {"trace", list_of(violation.trace, write_step)},
            {"participants", list_of(violation.participants, write_participant)},
            {"schedule", list_of(violation.schedule, write_move)},
            {"sources", write_sources(violation.sources)}};
  if (!violation.output.empty()) json["output"] = violation.output;
  return json;
}

Json write_cause(const Cause& cause) {
  return {{"cause", cause.description},
          {"count", cause.count},
          {"first", cause.first},
          {"message", cause.message},
          {"text", cause.text}};
}

Json write_tally(const Tally& tally) {
  return {{"size", tally.size},
          {"scenarios", tally.scenarios},
          {"set_aside", tally.set_aside},
          {"passed", tally.passed},
          {"violated", tally.violated},
          {"incomplete", tally.incomplete},
          {"causes", list_of(tally.causes, write_cause)}};
}

// ---- Reading

template <class Read> auto read_list(const Json& json, Read read) {
  std::vector<decltype(read(json))> items;
  for (const Json& item : json.get_ref<const Json::array_t&>()) items.push_back(read(item));
  return items;
}

template <class Enum>
Enum read_name(const Json& json, std::string_view kind, support::Words names) {
  const std::string name = json;
  if (const auto index = support::find_keyword(name, names)) return static_cast<Enum>(*index);
  throw std::runtime_error(support::describe_unknown(kind, name, names));
}

Ctl read_ctl(const Json& json) {
  const std::string name = json.at("state");
  const auto* const state = std::ranges::find(run_states, name, run_state_name);
  if (state == run_states.end()) throw std::runtime_error("unknown state " + support::quote(name));
  return ctl_of(*state, json.at("count").get<int>() & count_mask);
}

scenario::Fate read_fate(const Json& json) {
  return read_name<scenario::Fate>(json, "fate", scenario::fate_names);
}

scenario::Fates read_fates(const Json& json) {
  scenario::Fates fates;
  for (const auto& [task, reached] : json.get_ref<const Json::object_t&>())
    fates[task] = read_list(reached, read_fate);
  return fates;
}

scenario::Outcome read_outcome(const Json& json) {
  scenario::Outcome outcome;
  for (const auto& [task, fate] : json.get_ref<const Json::object_t&>())
    outcome[task] = read_fate(fate);
  return outcome;
}

SourceFrame read_frame(const Json& json) {
  return {json.at("function"), json.at("file"), json.at("line"), json.value("lambda", false)};
}

StepKind read_kind(const Json& json) {
  if (const auto remark = support::find_keyword(json.get<std::string>(), remark_names))
    return static_cast<Remark>(*remark);
  return read_name<engine::Operation>(json, "operation", engine::operation_names);
}

TraceStep read_step(const Json& json) {
  TraceStep step{json.at("thread"), read_kind(json.at("operation")), json.at("text"),
                 json.at("object"), read_list(json.at("frames"), read_frame)};
  if (json.contains("ctl")) step.ctl = read_ctl(json.at("ctl"));
  json.at("queue").get_to(step.queue);
  step.weight = read_name<Weight>(json.at("weight"), "weight", weight_names);
  step.stale = json.value("stale", "");
  step.inside = json.value("inside", "");
  return step;
}

Participant read_participant(const Json& json) {
  return {json.at("thread"), json.at("doing"), read_list(json.at("frames"), read_frame)};
}

engine::Move read_move(const Json& json) {
  return {json.at(0), json.at(1), json.at(2), json.size() > 3 ? json.at(3).get<int>() : 0};
}

Violation read_violation(const Json& json) {
  return {read_name<Property>(json.at("property"), "property", scenario::property_names),
          json.at("message"),
          read_list(json.at("trace"), read_step),
          read_list(json.at("participants"), read_participant),
          read_list(json.at("schedule"), read_move),
          json.at("sources"),
          json.value("output", "")};
}

Cause read_cause(const Json& json) {
  return {json.at("cause"), json.at("count"), json.at("first"), json.at("message"),
          json.at("text")};
}

Tally read_tally(const Json& json) {
  return {json.at("size"),
          json.at("scenarios"),
          json.at("set_aside"),
          json.at("passed"),
          json.at("violated"),
          json.at("incomplete"),
          read_list(json.at("causes"), read_cause)};
}

Result read_result(const Json& json) {
  Result result{.scenario = json.at("scenario"),
                .variant = json.at("variant"),
                .engine = read_name<EngineKind>(json.at("engine"), "engine", engine::engine_names),
                .verdict = read_name<Verdict>(json.at("verdict"), "verdict", verdict_names),
                .states = json.at("states"),
                .transitions = json.at("transitions"),
                .seconds = json.at("seconds"),
                .outcomes = read_list(json.at("outcomes"), read_outcome),
                .limit = json.value("limit", ""),
                .notes = json.at("notes")};
  for (const Json& edge : json.at("ctl_transitions"))
    result.ctl_transitions.emplace(read_ctl(edge.at(0)), read_ctl(edge.at(1)));
  if (result.verdict == Verdict::violated) result.violation = read_violation(json.at("violation"));
  if (json.contains("way_to_limit")) {
    Json way = json.at("way_to_limit");
    way["property"] = name_of(Property{});
    result.way_to_limit = read_violation(way);
  }
  if (json.contains("fates")) result.fates = read_fates(json.at("fates"));
  if (json.contains("sweep")) result.sweep = read_tally(json.at("sweep"));
  return result;
}

Shard read_shard(const Json& json) {
  Shard shard{json.at("index"), json.at("count"), json.at("position"), json.at("total"),
              json.at("run")};
  if (shard.count == 0 || shard.position == 0 || shard.position > shard.total ||
      shard.owner_of(shard.position) != shard.index)
    throw std::runtime_error("the numbers in 'shard' contradict each other");
  return shard;
}

Json write_record(const Record& record) {
  const Result& result = record.result;
  const Shard& shard = record.shard;
  Json json{{"format_version", format_version},
            {"scenario", result.scenario},
            {"file", record.file},
            {"variant", result.variant},
            {"engine", name_of(result.engine)},
            {"verdict", name_of(result.verdict)},
            {"status", name_of(record.status)},
            {"states", result.states},
            {"transitions", result.transitions},
            {"seconds", result.seconds}};
  if (!record.reason.empty()) json["reason"] = record.reason;
  if (!result.limit.empty()) json["limit"] = result.limit;
  json["notes"] = result.notes;
  json["outcomes"] = list_of(result.outcomes, write_outcome);
  if (result.fates) json["fates"] = write_fates(*result.fates);
  json["ctl_transitions"] = list_of(result.ctl_transitions, write_transition);
  json["shard"] = {{"index", shard.index},
                   {"count", shard.count},
                   {"position", shard.position},
                   {"total", shard.total},
                   {"run", shard.run}};
  if (result.violation) json["violation"] = write_violation(*result.violation);
  if (result.way_to_limit) {
    json["way_to_limit"] = write_violation(*result.way_to_limit);
    json["way_to_limit"].erase("property");
  }
  if (result.sweep) json["sweep"] = write_tally(*result.sweep);
  if (!result.sweep && !record.content.empty()) json["input"] = record.content;
  return json;
}

} // namespace

std::string to_json(const Record& record) { return dump(write_record(record)); }

std::string to_page_json(const Record& record) {
  Json json = write_record(record);
  if (const std::optional<Violation>& violation = record.result.violation) {
    Json& part = json["violation"];
    part.erase("schedule");
    part["folded"] = list_of(trace::folded_rows(violation->trace), write_row);
    part["unfolded"] = list_of(trace::all_rows(violation->trace), write_row);
  }
  return dump(json);
}

namespace {

Record record_in(const Json& json) {
  if (json.at("format_version") != format_version)
    throw std::runtime_error("this program reads reports of format version " +
                             std::to_string(format_version) + " only");
  return {read_result(json),
          read_name<Status>(json.at("status"), "status", status_names),
          json.value("reason", ""),
          json.at("file"),
          read_shard(json.at("shard")),
          json.value("input", "")};
}

[[noreturn]] void refuse_report(const Json::exception& error) {
  constexpr std::size_t longest_message = 200; // the library quotes the input
  throw std::runtime_error("not a result of `ctlpool check --json`: " +
                           std::string(error.what()).substr(0, longest_message));
}

} // namespace

Record record_from_json(std::string_view line) try {
  require_shallow(line);
  return record_in(Json::parse(line));
} catch (const Json::exception& error) {
  refuse_report(error);
}

Record next_record(std::istream& in) try {
  Json json;
  in >> json;
  return record_in(json);
} catch (const Json::exception& error) {
  refuse_report(error);
}

void require_shallow(std::string_view json) {
  if (support::depth_of_json(json) > max_depth)
    throw std::runtime_error("nested too deeply for a report");
}

std::string printable(std::string_view text) {
  std::string valid = Json::parse(dump(text));
  std::ranges::replace_if(
      valid, [](unsigned char c) { return (c < ' ' && c != '\n') || c == '\x7F'; }, '?');
  // The second block of controls, those that break a line or turn its direction, and two that XML
  // has no way to write.
  static const std::regex unprintable(
      "\xC2[\x80-\x9F]|\xE2\x80[\xA8-\xAE]|\xE2\x81[\xA6-\xA9]|\xEF\xBF[\xBE\xBF]");
  const bool is_ascii = std::ranges::all_of(valid, [](unsigned char c) { return c < 0x80; });
  return is_ascii ? valid : std::regex_replace(valid, unprintable, "?");
}

} // namespace ctlpool::run
