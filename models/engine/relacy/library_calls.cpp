// What libstdc++.so does for a model is not instrumented. So the linker sends the calls that matter
// here first: check/modules/relacy.flags has a --wrap for each `WRAPS` below.

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <exception>
#include <list>
#include <new>

#include <cxxabi.h>

#include "engine/relacy/library_atomics.hpp"
#include "engine/relacy/run.hpp"

#define WRAPS(symbol) asm("__wrap_" #symbol)

namespace ctlpool::engine::relacy::wrapped {

using Node = std::__detail::_List_node_base;

extern const char is_single_threaded WRAPS(__libc_single_threaded);

void* new_object(std::size_t size) WRAPS(_Znwm);
void* new_array(std::size_t size) WRAPS(_Znam);
void* new_aligned_object(std::size_t size, std::align_val_t alignment) WRAPS(_ZnwmSt11align_val_t);
void* new_aligned_array(std::size_t size, std::align_val_t alignment) WRAPS(_ZnamSt11align_val_t);
void delete_object(void* block) WRAPS(_ZdlPv);
void delete_array(void* block) WRAPS(_ZdaPv);
void delete_aligned_object(void* block, std::align_val_t alignment) WRAPS(_ZdlPvSt11align_val_t);
void delete_aligned_array(void* block, std::align_val_t alignment) WRAPS(_ZdaPvSt11align_val_t);

void hook(Node* node, Node* position) WRAPS(_ZNSt8__detail15_List_node_base7_M_hookEPS0_);
void unhook(Node* node) WRAPS(_ZNSt8__detail15_List_node_base9_M_unhookEv);
void transfer(Node* position, Node* first, Node* last)
    WRAPS(_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_);

void* allocate_exception(std::size_t size) WRAPS(__cxa_allocate_exception);
void end_catch() WRAPS(__cxa_end_catch);
void release_exception(std::exception_ptr* pointer)
    WRAPS(_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv);
void guard_release(abi::__guard* guard) WRAPS(__cxa_guard_release);

// Otherwise a shared_ptr would count with plain loads and stores, since fibers are no threads.
const char is_single_threaded = 0;

// ---- The heap

namespace {

void* allocated(void* block, std::size_t size) {
  if (ShadowMemory* const memory = Runner::watched_memory())
    memory->allocate({block, std::max<std::size_t>(size, 1)});
  return block;
}

void deallocate(HeapBlock block) {
  ShadowMemory* const memory = Runner::watched_memory();
  if (memory != nullptr) memory->free(std::move(block));
}

} // namespace

void* new_object(std::size_t size) { return allocated(::operator new(size), size); }
void* new_array(std::size_t size) { return new_object(size); }
void* new_aligned_object(std::size_t size, std::align_val_t alignment) {
  return allocated(::operator new(size, alignment), size);
}
void* new_aligned_array(std::size_t size, std::align_val_t alignment) {
  return new_aligned_object(size, alignment);
}

void delete_object(void* block) { deallocate(HeapBlock(block)); }
void delete_array(void* block) { delete_object(block); }
void delete_aligned_object(void* block, std::align_val_t alignment) {
  deallocate(HeapBlock(block, {alignment}));
}
void delete_aligned_array(void* block, std::align_val_t alignment) {
  delete_aligned_object(block, alignment);
}

// ---- The links of a std::list

namespace {

void note_write(Node* const& link) { note_access({&link, sizeof(void*)}, Doing::writes); }

/// The two links that join a node to the one before it.
void note_cut_before(const Node* node) {
  note_write(node->_M_prev);
  note_write(node->_M_prev->_M_next);
}

} // namespace

void hook(Node* node, Node* position) {
  note_access({node, sizeof(Node)}, Doing::writes);
  note_cut_before(position);
  node->_M_hook(position);
}

void unhook(Node* node) {
  note_access({node, sizeof(Node)}, Doing::reads);
  note_write(node->_M_prev->_M_next);
  note_write(node->_M_next->_M_prev);
  node->_M_unhook();
}

void transfer(Node* position, Node* first, Node* last) {
  if (position == last) return;
  for (const Node* const node : {position, first, last}) note_cut_before(node);
  position->_M_transfer(first, last);
}

// ---- Exceptions. The last thread to let go of one destroys it, after all the others' uses.

namespace {

/// An exception_ptr is the address of the thrown object, which stands for its count here.
void note_count_falls(const std::exception_ptr& pointer) {
  const void* object = nullptr;
  std::memcpy(static_cast<void*>(&object), static_cast<const void*>(&pointer), sizeof object);
  if (object != nullptr) library_atomic::update({object, 1}, std::memory_order_acq_rel);
}

} // namespace

void* allocate_exception(std::size_t size) {
  void* const object = abi::__cxa_allocate_exception(size);
  if (ShadowMemory* const memory = Runner::watched_memory()) memory->forget({object, size});
  return object;
}

void end_catch() {
  note_count_falls(std::current_exception());
  abi::__cxa_end_catch();
}

void release_exception(std::exception_ptr* pointer) {
  note_count_falls(*pointer);
  std::exception_ptr().swap(*pointer);
}

// ---- Static locals. The model itself tests the guard's first byte, with an acquiring load.

void guard_release(abi::__guard* guard) {
  library_atomic::store({guard, 1}, std::memory_order_release);
  abi::__cxa_guard_release(guard);
}

} // namespace ctlpool::engine::relacy::wrapped
