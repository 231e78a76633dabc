#include "trace/symbols.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <regex>
#include <string>
#include <unordered_map>
#include <utility>

#include <cxxabi.h>

#include "trace/debug_info.hpp"

namespace ctlpool::trace {

std::string demangled(const char* symbol) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), &std::free);
  if (name) return name.get();
  // The library knows no constraints. What comes before the template arguments names the function.
  std::string start = symbol;
  const std::size_t arguments = start.rfind('I');
  if (!start.starts_with("_Z") || arguments == std::string::npos) return symbol;
  start = "_Z" + start.substr(0, arguments).substr(start.find_first_not_of('Z', 1));
  const std::string shorter = demangled((start + (start.starts_with("_ZN") ? "Ev" : "v")).c_str());
  return shorter.starts_with("_Z") ? symbol : shorter;
}

namespace {

/// "R ns::Class<T>::method(Args) const" gives "method". A lambda gives its enclosing function, and
/// a call operator its class.
std::string plain_name(std::string_view name) {
  std::vector<std::string> scopes(1);
  int depth = 0;
  for (const char letter : name) {
    const bool names_operator = depth == 0 && scopes.back().starts_with("operator");
    if (letter == '<' || letter == '(' || letter == '{' || letter == '[') {
      const bool has_name = !scopes.back().empty() && scopes.back() != "decltype";
      if (depth == 0 && letter == '(' && has_name && !names_operator) break;
      ++depth;
    } else if (letter == '>' || letter == ')' || letter == '}' || letter == ']') {
      depth = std::max(depth - 1, 0);
    } else if (depth == 0 && (letter == ':' || letter == ' ')) {
      if (names_operator) break;
      if (!scopes.back().empty()) scopes.emplace_back();
    } else if (depth == 0) {
      scopes.back() += letter;
    }
  }
  while (scopes.size() > 1 &&
         (scopes.back().empty() || scopes.back() == "operator" || scopes.back().starts_with("$_")))
    scopes.pop_back();
  return scopes.back();
}

/// The call operator of a closure that is local to a function.
bool is_a_lambda(const std::string& symbol) {
  static const std::regex mangled(R"((\$_\d+|Ul.{1,200}E\d*_)cl[EI])");
  return symbol.starts_with("_ZZ") && std::regex_search(symbol, mangled);
}

struct Call {
  SourceFrame frame;
  std::vector<support::ObjectName> objects;
};

/// Innermost first.
const std::vector<Call>& calls_at(std::uintptr_t return_address) {
  static std::unordered_map<std::uintptr_t, std::vector<Call>> known;
  const auto [entry, is_new] = known.try_emplace(return_address);
  if (!is_new) return entry->second;
  for (CodePlace& place : places_at(return_address - 1)) {
    const std::string& symbol = place.symbol;
    const std::string name =
        plain_name(symbol.starts_with('_') ? demangled(symbol.c_str()) : symbol);
    entry->second.push_back(
        {{name, place.file, place.line, is_a_lambda(symbol)}, std::move(place.objects)});
  }
  return entry->second;
}

} // namespace

Site symbolise(const engine::CallStack& stack, const SourceFilter& wanted) {
  Site site;
  for (const std::uintptr_t address : stack) {
    for (const Call& call : calls_at(address)) {
      if (wanted(call.frame.file)) {
        if (site.frames.empty()) site.objects = call.objects;
        site.frames.push_back(call.frame);
      } else if (site.frames.empty()) {
        site.callee = call.frame.function;
      }
    }
  }
  std::ranges::reverse(site.frames);
  return site;
}

} // namespace ctlpool::trace
