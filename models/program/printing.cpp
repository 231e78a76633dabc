// The printf family: what it reads and writes, as the engine must see it.

#include <printf.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>

#include "engine/cached/abi/address_abi.hpp"
#include "engine/cached/abi/memory_abi.hpp"
#include "engine/cached/abi/program_abi.hpp"
#include "engine/cached/abi/shadow_abi.hpp"
#include "program/argument_lists.hpp"
#include "program/host.hpp"
#include "support/printed_strings.hpp"

namespace ctlpool::program {
namespace {

constexpr std::size_t most_arguments = 64;

/// Integers are passed as pointers are. Floating-point numbers are left null.
using Arguments = std::array<const char*, most_arguments>;

void require_arguments(std::span<const int> types, const support::VariadicKind* given) {
  if (given == nullptr) return;
  for (const int type : types) {
    if (*given == support::VariadicKind::none) ctlpool_misused(support::too_few_to_print);
    if (*given++ != support::kind_printed_as(type)) ctlpool_misused(support::wrong_kind_to_print);
  }
}

Arguments arguments_for(const char* format, std::va_list list) {
  std::array<int, most_arguments> types{};
  const std::size_t count = parse_printf_format(format, types.size(), types.data());
  if (count > types.size()) ctlpool_reach_limit("the limit of 64 arguments to printf");
  require_arguments(std::span(types).first(count), kinds_left_in(list));
  Arguments arguments{};
  for (std::size_t index = 0; const int type : std::span(types).first(count)) {
    if ((type & PA_FLAG_PTR) != 0) ctlpool_reach_limit("a %n, which the checker cannot model");
    if (type == (PA_DOUBLE | PA_FLAG_LONG_DOUBLE)) { // NOLINT(bugprone-branch-clone)
      static_cast<void>(va_arg(list, long double));
    } else if (type == PA_DOUBLE) {
      static_cast<void>(va_arg(list, double));
    } else {
      arguments.at(index) = va_arg(list, const char*);
    }
    ++index;
  }
  return arguments;
}

/// Gives `visit` each text that is read, with its precision.
template <class Visit>
void for_each_string(const char* format, const Arguments& arguments, Visit visit) {
  const auto argument = [&](std::size_t index) {
    return index < arguments.size() ? arguments.at(index) : nullptr;
  };
  for (support::PrintedStrings strings(format); const auto string = strings.next();) {
    if (string->is_wide) ctlpool_reach_limit("a %ls, which the checker cannot model");
    std::size_t precision = string->precision;
    if (const auto index = string->precision_argument) // a negative one is as good as none
      precision = static_cast<int>(reinterpret_cast<std::intptr_t>(argument(*index)));
    if (precision != 0) visit(argument(string->argument), precision);
  }
}

void read_string(const char* text, std::size_t precision) {
  if (text == nullptr) ctlpool_misused("the program gives the library null for a string");
  ctlpool_read_defined(text, 1); // so that strnlen gets no wild pointer
  const std::size_t size = support::bytes_printed_from(text, precision);
  ctlpool_read_defined(text, size);
  if (size == precision) ctlpool_addresses_copied(text, text, size); // it may cut a label short
}

} // namespace
} // namespace ctlpool::program

extern "C" void ctlpool_read_text(const char* text) noexcept {
  ctlpool::program::read_string(text, SIZE_MAX);
}

extern "C" int ctlpool_format(char* buffer, std::size_t size, const char* format, std::va_list list,
                              bool prints) noexcept {
  using namespace ctlpool;
  using namespace ctlpool::program;
  ctlpool_read_defined(format, std::strlen(format) + 1);
  std::va_list copy;
  va_copy(copy, list);
  const Arguments arguments = arguments_for(format, copy);
  va_end(copy);
  for_each_string(format, arguments, [&](const char* source, std::size_t precision) {
    if (const auto member = member_passed_in(list, source); member.extent != 0)
      ctlpool_check_member_text(source, precision, member, nullptr);
    read_string(source, precision);
  });

  char* text = nullptr; // from malloc, since `new` would allocate in the program's heap
  const int length = vasprintf(&text, format, list);
  if (length < 0) return length;
  const std::unique_ptr<char, decltype(&std::free)> owner(text, &std::free);
  if (prints) ctlpool_print(text, length);
  if (size == 0) return length;
  const std::size_t kept = std::min(size - 1, static_cast<std::size_t>(length));
  ctlpool_text_cut(text, kept);
  for_each_string(format, arguments, [&](const char* source, std::size_t precision) {
    ctlpool_require_apart(buffer, kept + 1, source, support::bytes_printed_from(source, precision));
  });
  ctlpool_write(buffer, kept + 1);
  ctlpool_fill_shadow(buffer, kept + 1, 0);
  *std::copy_n(text, kept, buffer) = 0;
  return length;
}
