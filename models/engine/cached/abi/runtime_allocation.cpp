// The pass redirects the allocations of the code that it sees. These replacements catch the ones
// that the C++ runtime makes on that code's behalf, so that they are part of the state too.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <new>

#include "engine/cached/machine/machine.hpp"
#include "engine/cached/threads/exception_abi.hpp"
#include "engine/cached/threads/host_scope.hpp"

namespace {

namespace cached = ctlpool::engine::cached;

void* allocate_in_model(std::size_t size) {
  cached::Allocator& allocator = cached::Machine::active().memory.allocator;
  return allocator.address_of(allocator.allocate_for_library(size));
}

void* allocate_exception(std::size_t size) {
  if (cached::model_code_runs) return allocate_in_model(size);
  if (void* const memory = std::calloc(1, size)) return memory;
  std::terminate();
}

void release(void* memory) {
  const cached::Address address = cached::address_of(memory);
  if (cached::in_model(address)) cached::Machine::active().memory.allocator.free(address);
  else std::free(memory);
}

} // namespace

void* operator new(std::size_t size) {
  if (cached::model_code_runs) return allocate_in_model(size);
  if (void* const memory = std::malloc(std::max<std::size_t>(size, 1))) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { release(memory); }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the ABI's names
namespace __cxxabiv1 {
extern "C" {

void* __cxa_allocate_exception(std::size_t size) noexcept {
  return static_cast<std::byte*>(allocate_exception(cached::bytes_before_thrown_object + size)) +
         cached::bytes_before_thrown_object;
}
void __cxa_free_exception(void* object) noexcept {
  release(static_cast<std::byte*>(object) - cached::bytes_before_thrown_object);
}
__cxa_dependent_exception* __cxa_allocate_dependent_exception() noexcept {
  return static_cast<__cxa_dependent_exception*>(
      allocate_exception(sizeof(cached::ExceptionHeader)));
}
void __cxa_free_dependent_exception(__cxa_dependent_exception* exception) noexcept {
  release(exception);
}
}
} // namespace __cxxabiv1
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
