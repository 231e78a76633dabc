#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <cxxabi.h>
#include <unwind.h>

// The layouts that the Itanium C++ ABI gives to exceptions, as libstdc++ has them on x86-64.
namespace ctlpool::engine::cached {

/// __cxa_eh_globals
struct ExceptionGlobals {
  std::uintptr_t caught;
  std::uint32_t uncaught;
};

inline ExceptionGlobals& exception_globals() {
  // One real thread runs all searches.
  static auto* const globals = reinterpret_cast<ExceptionGlobals*>(abi::__cxa_get_globals());
  return *globals;
}

/// __cxa_exception, which lies just before the thrown object, and __cxa_dependent_exception, which
/// std::rethrow_exception makes to point to that object.
struct ExceptionHeader {
  void* type_or_original;
  std::array<std::uintptr_t, 8> handler_state;
  void* caught_object;
  _Unwind_Exception unwind;

  static ExceptionHeader& of_object(void* object) {
    return static_cast<ExceptionHeader*>(object)[-1];
  }
  [[nodiscard]] bool is_rethrown_copy() const { return (unwind.exception_class & 0xffU) == 1; }
};
static_assert(sizeof(ExceptionHeader) == 112);

/// A thrown object also has a reference count before its header.
inline constexpr std::size_t bytes_before_thrown_object = sizeof(ExceptionHeader) + 16;

} // namespace ctlpool::engine::cached
