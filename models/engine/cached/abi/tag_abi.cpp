#include "engine/cached/abi/tag_abi.hpp"

#include "engine/cached/base/member_extent.hpp"
#include "engine/cached/machine/machine.hpp"

namespace ctlpool::engine::cached {
namespace {

ObjectTags& object_tags() { return Machine::active().memory.tags; }

} // namespace

extern "C" {

void ctlpool_check_type(const void* address, std::size_t size, std::uint32_t description) noexcept {
  if (!Machine::is_peeking()) object_tags().check_read(address_of(address), size, description);
}
void ctlpool_check_types(const void* address, std::size_t size, TagMap types) noexcept {
  if (!Machine::is_peeking()) object_tags().check_copy(address_of(address), size, types);
}
void ctlpool_copy_types(const void* to, std::size_t size, const void* from) noexcept {
  if (!Machine::is_peeking()) object_tags().copy_types(address_of(to), address_of(from), size);
}
void ctlpool_declare_types(const void* address, std::size_t size, TagMap types) noexcept {
  if (!Machine::is_peeking()) object_tags().declare(address_of(address), size, types);
}
void ctlpool_fix_types(const void* object, std::size_t size, TagMap types) noexcept {
  if (!Machine::is_peeking()) object_tags().fix_types(address_of(object), size, types);
}
void ctlpool_fix_elements(const void* first, std::size_t size, TagMap types) noexcept {
  if (!Machine::is_peeking()) object_tags().fix_elements(address_of(first), size, types);
}
void ctlpool_clear_tags(const void* address, std::size_t size, std::uint32_t flags) noexcept {
  object_tags().clear(address_of(address), size, flags);
}

void ctlpool_begin_in_place(const void* address, std::size_t size) noexcept {
  object_tags().begin_object(address_of(address), size);
}
void ctlpool_place_object(const void* address, std::size_t size, TagMap types) noexcept {
  object_tags().place_object(address_of(address), size, types);
}
void ctlpool_end_in_place(const void* address, std::size_t size, TagMap remains) noexcept {
  // It is a write, so that it races with a use that is not ordered before it.
  Memory& memory = Machine::active().memory;
  if (const Block* const block = memory.heap.find(address_of(address));
      block != nullptr && block->has_in_use(address_of(address), size) &&
      (remains.at(0) & is_of_an_empty_class) == 0)
    memory.accesses.access(address_of(address), size, Accesses::Use::write);
  object_tags().end_object(address_of(address), size, remains);
}
void ctlpool_check_class(const void* address, std::size_t /*size*/, TagMap ends) noexcept {
  object_tags().require_class(address_of(address), {ends.tags, ends.period});
}
void ctlpool_check_object(const void* address, std::size_t size, Demand demand) noexcept {
  object_tags().require_object(address_of(address), size, demand);
}
void ctlpool_check_owner(const void* address, std::uint64_t extent) noexcept {
  if ((extent & needs_its_object) != 0)
    object_tags().require_object(address_of(address), 1, Demand::an_object);
}

void ctlpool_mark_end_node(const void* node) noexcept {
  if (!Machine::is_peeking()) object_tags().mark_end_node(address_of(node));
}
void ctlpool_check_node(const void* node) noexcept {
  object_tags().require_a_node(address_of(node));
}

void ctlpool_keep_root(const void* /*variable*/) noexcept {}

void ctlpool_seal_variable(const void* block) noexcept { object_tags().seal(address_of(block)); }
void ctlpool_seal_parts(const void* block, TagMap const_bytes) noexcept {
  object_tags().seal_parts(address_of(block), SIZE_MAX, const_bytes);
}
void ctlpool_seal_elements(const void* first, std::size_t size, TagMap const_bytes) noexcept {
  object_tags().seal_elements(address_of(first), size, const_bytes);
}
void ctlpool_seal_placed(const void* object, std::size_t size, TagMap const_bytes) noexcept {
  object_tags().seal_placed(address_of(object), size, const_bytes);
}
void ctlpool_seal_result(const void* address, TagMap const_bytes) noexcept {
  object_tags().seal_parts(address_of(address), const_bytes.period, const_bytes);
}
void ctlpool_unseal_result(const void* address, std::size_t size) noexcept {
  object_tags().unseal_parts(address_of(address), size);
}
void ctlpool_unseal_variable(const void* block) noexcept {
  object_tags().unseal(address_of(block));
}
}
} // namespace ctlpool::engine::cached
