#include "trace/symbols.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>

#include <backtrace.h>
#include <cxxabi.h>
#include <link.h>

#include "support/modules.hpp"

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
      if (depth == 0 && letter == '(' && !scopes.back().empty() && !names_operator) break;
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

/// libbacktrace puts the compiler's folder even before an absolute path, if that is a unit's own.
std::string_view without_folder(std::string_view file) {
  return file.substr(file.starts_with(".//") ? 2 : 0);
}

/// Innermost first.
const std::vector<SourceFrame>& frames_at(std::uintptr_t return_address) {
  static std::unordered_map<std::uintptr_t, std::vector<SourceFrame>> known;
  static backtrace_state* state = nullptr;
  static unsigned long long modules_seen = 0;
  const auto [entry, is_new] = known.try_emplace(return_address);
  if (!is_new) return entry->second;

  // libbacktrace reads the list of loaded modules only once.
  unsigned long long modules = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* count) {
        *static_cast<unsigned long long*>(count) = info->dlpi_adds;
        return 1;
      },
      &modules);
  const auto ignore = [](void* /*data*/, const char* /*message*/, int /*error*/) {};
  if (std::exchange(modules_seen, modules) != modules)
    state = backtrace_create_state(nullptr, 0, ignore, nullptr);

  const auto add = [](void* frames, std::uintptr_t /*pc*/, const char* file, int line,
                      const char* function) {
    if (file != nullptr && function != nullptr)
      static_cast<std::vector<SourceFrame>*>(frames)->push_back(
          {.function = plain_name(*function == '_' ? demangled(function) : function),
           .file = std::string(without_folder(file)),
           .line = line});
    return 0;
  };
  backtrace_pcinfo(state, return_address - 1, add, ignore, &entry->second);
  return entry->second;
}

} // namespace

std::vector<SourceFrame> symbolise(const engine::CallStack& stack, const SourceFilter& wanted,
                                   std::string* callee) {
  std::vector<SourceFrame> frames;
  for (const std::uintptr_t address : stack) {
    for (const SourceFrame& frame : frames_at(address)) {
      if (support::is_in_module(address) && wanted(frame.file)) frames.push_back(frame);
      else if (callee != nullptr && frames.empty()) *callee = frame.function;
    }
  }
  std::ranges::reverse(frames);
  return frames;
}

} // namespace ctlpool::trace
