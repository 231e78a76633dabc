#include "properties/protocol/protocol.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <type_traits>

namespace ctlpool::conformance {
namespace {

using Json = nlohmann::ordered_json;

constexpr auto request_names =
    std::to_array<std::string_view>({"hello", "new", "step", "start", "resume"});

// Each message lists its fields once, for writing and for reading.
template <class Message, class Visit> void each_field(Message& message, Visit visit) {
  using Kind = std::remove_const_t<Message>;
  if constexpr (std::is_same_v<Kind, Hello>) {
    visit("version", message.version);
  } else if constexpr (std::is_same_v<Kind, Greeting>) {
    visit("version", message.version);
    visit("name", message.name);
  } else if constexpr (std::is_same_v<Kind, NewPool>) {
    visit("core", message.core);
    visit("max", message.max);
    visit("queue", message.queue);
    visit("capacity", message.capacity);
    visit("policy", message.policy);
    visit("keep_alive", message.keep_alive);
    visit("core_timeout", message.core_timeout);
    visit("tasks", message.tasks);
    visit("fail", message.fail);
    visit("no_thread", message.no_thread);
    visit("pause", message.pause);
  } else if constexpr (std::is_same_v<Kind, Step>) {
    visit("step", message.step);
  } else if constexpr (std::is_same_v<Kind, Start>) {
    visit("clients", message.clients);
  } else if constexpr (std::is_same_v<Kind, Resume>) {
    visit("thread", message.thread);
  } else {
    visit("state", message.state);
    visit("workers", message.workers);
    visit("active", message.active);
    visit("largest", message.largest);
    visit("completed", message.completed);
    visit("queue", message.queue);
    visit("done", message.done);
    visit("events", message.events);
    visit("paused", message.paused);
  }
}

template <class Message> Json write(const Message& message, Json object = Json::object()) {
  each_field(message, [&]<class Value>(const char* key, const Value& value) {
    if constexpr (std::is_enum_v<Value>) object[key] = name_of(value);
    else object[key] = value;
  });
  return object;
}

std::string dump(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

// Reading uses the sorted flavour, whose objects take no quadratic time to fill.
using Input = nlohmann::json;

void require(bool holds, const char* key, const char* shape) {
  if (!holds) throw ProtocolError("\"" + std::string(key) + "\" must be " + shape);
}

void read(const Input& json, const char* key, int& value) {
  require(json.is_number_unsigned() && json.get<std::uint64_t>() <= std::numeric_limits<int>::max(),
          key, "a whole number from 0 to 2147483647");
  value = json.get<int>();
}

void read(const Input& json, const char* key, bool& value) {
  require(json.is_boolean(), key, "true or false");
  value = json.get<bool>();
}

void read(const Input& json, const char* key, std::string& value) {
  require(json.is_string(), key, "a string");
  value = json.get<std::string>();
}

void read(const Input& json, const char* key, Names& value) {
  require(json.is_array() && std::all_of(json.begin(), json.end(),
                                         [](const Input& item) { return item.is_string(); }),
          key, "a list of strings");
  value = json.get<Names>();
}

template <class Value>
void read(const Input& json, const char* key, std::map<std::string, Value>& value) {
  require(json.is_object(), key, "an object");
  for (const auto& item : json.items())
    read(item.value(), (key + ("." + excerpt(item.key()))).c_str(), value[item.key()]);
}

template <class Choices>
std::size_t choose(const std::string& word, const char* key, const Choices& choices) {
  const auto found = std::ranges::find(choices, word);
  if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
  std::string shape = "one of";
  for (const std::string_view choice : choices) (shape += ' ') += choice;
  throw ProtocolError("\"" + std::string(key) + "\" must be " + shape + ", not " + excerpt(word));
}

template <class Enum>
  requires std::is_enum_v<Enum>
void read(const Input& json, const char* key, Enum& value) {
  std::string word;
  read(json, key, word);
  if constexpr (std::is_same_v<Enum, scenario::Policy>)
    value = static_cast<Enum>(choose(word, key, scenario::basic_policy_names));
  else value = static_cast<Enum>(choose(word, key, scenario::basic_queue_names));
}

template <class Value> void read_field(const Input& object, const char* key, Value& value) {
  const auto found = object.find(key);
  if (found == object.end()) throw ProtocolError("\"" + std::string(key) + "\" is missing");
  read(*found, key, value);
}

template <class Message> Message read_message(const Input& object) {
  Message message;
  each_field(message, [&](const char* key, auto& value) { read_field(object, key, value); });
  return message;
}

Input parse_object(std::string_view line) {
  if (line.size() > max_line_bytes)
    throw ProtocolError("the line is longer than " + std::to_string(max_line_bytes) + " bytes");
  Input json = Input::parse(line, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) throw ProtocolError("the line is not JSON");
  if (!json.is_object()) throw ProtocolError("the line is not a JSON object");
  return json;
}

} // namespace

std::string encode(const Request& request) {
  const Json head = {{"do", request_names.at(request.index())}};
  return dump(std::visit([&](const auto& message) { return write(message, head); }, request));
}

std::string encode(const Greeting& greeting) { return dump(write(greeting)); }
std::string encode(const Rest& rest) { return dump(write(rest)); }

Request decode_request(std::string_view line) {
  const Input object = parse_object(line);
  std::string verb;
  read_field(object, "do", verb);
  switch (choose(verb, "do", request_names)) {
  case 0: return read_message<Hello>(object);
  case 1: return read_message<NewPool>(object);
  case 2: return read_message<Step>(object);
  case 3: return read_message<Start>(object);
  default: return read_message<Resume>(object);
  }
}

Greeting decode_greeting(std::string_view line) {
  const Input object = parse_object(line);
  const int version = read_message<Hello>(object).version;
  if (version != protocol_version)
    throw ProtocolError("this program speaks version " + std::to_string(protocol_version) +
                        " of the protocol, not " + std::to_string(version));
  return read_message<Greeting>(object);
}

Rest decode_rest(std::string_view line) {
  Rest rest = read_message<Rest>(parse_object(line));
  choose(rest.state, "state", pool_states);
  std::ranges::sort(rest.done);
  std::ranges::sort(rest.events);
  return rest;
}

Names differences(const Rest& expected, const Rest& actual) {
  const Json wanted = write(expected);
  const Json found = write(actual);
  Names lines;
  for (const auto& field : wanted.items()) {
    if (field.value() != found.at(field.key())) {
      lines.push_back(field.key() + ": expected " + dump(field.value()) + ", the port has " +
                      dump(found.at(field.key())));
    }
  }
  return lines;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t shown = 200;
  std::string safe(text.substr(0, shown));
  std::ranges::replace_if(safe, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return "'" + safe + (text.size() > shown ? "...'" : "'");
}

} // namespace ctlpool::conformance
