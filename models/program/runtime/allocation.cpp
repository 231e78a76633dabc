// malloc, new and their relatives. A program's own operator new or delete takes the place of ours.

#include <bit>
#include <cerrno>
#include <cstddef>
#include <new>

#include "engine/cached/abi/memory_abi.hpp"
#include "program/runtime/runtime.hpp"

using ctlpool::engine::cached::Storage;
using ctlpool::runtime::fail_with, ctlpool::runtime::impossible_size;
using std::align_val_t, std::nothrow_t, std::size_t;

namespace {

constexpr size_t usual_alignment = 16;

void* allocate_or_throw(size_t size, size_t alignment, Storage storage) {
  if (size >= impossible_size) std::__throw_bad_alloc();
  return ctlpool_allocate_as(size, alignment, storage);
}

void release(void* block, Storage storage) {
  ctlpool_require_freeable(block, storage);
  ctlpool_free(block);
}

template <class Allocate> void* or_null(Allocate allocate) noexcept {
  try {
    return allocate();
  } catch (...) {
    return nullptr;
  }
}

} // namespace

extern "C" {

void* model_aligned_alloc(size_t alignment, size_t size) {
  if (!std::has_single_bit(alignment)) return fail_with(EINVAL), nullptr;
  if (size >= impossible_size) return fail_with(ENOMEM), nullptr;
  return ctlpool_allocate_as(size, alignment, Storage::from_malloc);
}
void* model_malloc(size_t size) {
  if (size >= impossible_size) return fail_with(ENOMEM), nullptr;
  return ctlpool_allocate_as(size, usual_alignment, Storage::from_malloc);
}
void* model_calloc(size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) return fail_with(ENOMEM), nullptr;
  void* const block = model_malloc(bytes);
  ctlpool_define(block, bytes);
  return block;
}
int model_posix_memalign(void** block, size_t alignment, size_t size) {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  if (size >= impossible_size) return ENOMEM;
  *block = model_aligned_alloc(alignment, size);
  return 0;
}
void model_free(void* block) { release(block, Storage::from_malloc); }

void* model_realloc(void* old, size_t size) {
  if (old == nullptr) return model_malloc(size);
  ctlpool_require_freeable(old, Storage::from_malloc);
  void* block = nullptr;
  if (size > 0) {
    block = model_malloc(size);
    if (block == nullptr) return nullptr;
    const size_t old_size = ctlpool_size_of(old);
    __builtin_memcpy(block, old, old_size < size ? old_size : size);
  }
  ctlpool_free(old);
  return block;
}

/// std::vector calls this whenever its size changes, as it would for AddressSanitizer.
void model___sanitizer_annotate_contiguous_container(const void* start, const void* end_of_capacity,
                                                     const void* /*old_end*/, const void* end) {
  ctlpool_set_end_of_elements(start, end_of_capacity, end);
}
}

void* operator new(size_t size) {
  return allocate_or_throw(size, usual_alignment, Storage::from_new);
}
void* operator new[](size_t size) {
  return allocate_or_throw(size, usual_alignment, Storage::from_new_array);
}
void* operator new(size_t size, align_val_t alignment) {
  return allocate_or_throw(size, static_cast<size_t>(alignment), Storage::from_new);
}
void* operator new[](size_t size, align_val_t alignment) {
  return allocate_or_throw(size, static_cast<size_t>(alignment), Storage::from_new_array);
}

void operator delete(void* block) noexcept { release(block, Storage::from_new); }
void operator delete[](void* block) noexcept { release(block, Storage::from_new_array); }
void operator delete(void* block, align_val_t /*alignment*/) noexcept {
  release(block, Storage::from_new);
}
void operator delete[](void* block, align_val_t /*alignment*/) noexcept {
  release(block, Storage::from_new_array);
}

// The other forms call those, as the standard says.

void* operator new(size_t size, const nothrow_t& /*tag*/) noexcept {
  return or_null([=] { return operator new(size); });
}
void* operator new[](size_t size, const nothrow_t& /*tag*/) noexcept {
  return or_null([=] { return operator new[](size); });
}
void* operator new(size_t size, align_val_t alignment, const nothrow_t& /*tag*/) noexcept {
  return or_null([=] { return operator new(size, alignment); });
}
void* operator new[](size_t size, align_val_t alignment, const nothrow_t& /*tag*/) noexcept {
  return or_null([=] { return operator new[](size, alignment); });
}

void operator delete(void* block, const nothrow_t& /*tag*/) noexcept { operator delete(block); }
void operator delete[](void* block, const nothrow_t& /*tag*/) noexcept { operator delete[](block); }
void operator delete(void* block, align_val_t alignment, const nothrow_t& /*tag*/) noexcept {
  operator delete(block, alignment);
}
void operator delete[](void* block, align_val_t alignment, const nothrow_t& /*tag*/) noexcept {
  operator delete[](block, alignment);
}

void operator delete(void* block, size_t size) noexcept {
  ctlpool_require_size(block, size);
  operator delete(block);
}
void operator delete[](void* block, size_t size) noexcept {
  ctlpool_require_size(block, size);
  operator delete[](block);
}
void operator delete(void* block, size_t size, align_val_t alignment) noexcept {
  ctlpool_require_size(block, size);
  operator delete(block, alignment);
}
void operator delete[](void* block, size_t size, align_val_t alignment) noexcept {
  ctlpool_require_size(block, size);
  operator delete[](block, alignment);
}
