#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/cached/base/object_tag.hpp"

// What a program tells the engine of its objects' types, constness and lives: see
// memory/object_tags.hpp. The writes are in shadow_abi.hpp.
extern "C" {

/// It follows the read.
void ctlpool_check_type(const void* address, std::size_t size, std::uint32_t description) noexcept;
/// It comes before the copy of a structure from that address.
void ctlpool_check_types(const void* address, std::size_t size,
                         ctlpool::engine::cached::TagMap types) noexcept;
/// It follows a copy of bytes in C.
void ctlpool_copy_types(const void* to, std::size_t size, const void* from) noexcept;
void ctlpool_declare_types(const void* address, std::size_t size,
                           ctlpool::engine::cached::TagMap types) noexcept;
/// For a variable or an object from `new`, which keeps its types whatever is written to it.
void ctlpool_fix_types(const void* object, std::size_t size,
                       ctlpool::engine::cached::TagMap types) noexcept;
void ctlpool_fix_elements(const void* first, std::size_t size,
                          ctlpool::engine::cached::TagMap types) noexcept;
/// Takes these flags from the tags. The size may reach past the block.
void ctlpool_clear_tags(const void* address, std::size_t size, std::uint32_t flags) noexcept;

/// A new object takes these bytes. The size may reach past the block, if it is not known.
void ctlpool_begin_in_place(const void* address, std::size_t size) noexcept;
/// The same for a placement new. The map may be empty.
void ctlpool_place_object(const void* address, std::size_t size,
                          ctlpool::engine::cached::TagMap types) noexcept;
/// The map says what the bytes keep of their object: see is_destroyed_byte.
void ctlpool_end_in_place(const void* address, std::size_t size,
                          ctlpool::engine::cached::TagMap remains) noexcept;
/// It comes before a call of a method, whose object ends with any of these classes.
void ctlpool_check_class(const void* address, std::size_t size,
                         ctlpool::engine::cached::TagMap ends) noexcept;
void ctlpool_check_object(const void* address, std::size_t size,
                          ctlpool::engine::cached::Demand demand) noexcept;
/// It comes before a write through a pointer with this extent: see base/member_extent.hpp.
void ctlpool_check_owner(const void* address, std::uint64_t extent) noexcept;

/// A list or a tree has made the node that its end() leads to, and an iterator is about to use one.
void ctlpool_mark_end_node(const void* node) noexcept;
void ctlpool_check_node(const void* node) noexcept;

/// It does nothing, but the variable has to stay in memory for it.
void ctlpool_keep_root(const void* variable) noexcept;

/// The variable is const or has const members, and has its value.
void ctlpool_seal_variable(const void* block) noexcept;
void ctlpool_seal_parts(const void* block, ctlpool::engine::cached::TagMap const_bytes) noexcept;
void ctlpool_seal_elements(const void* first, std::size_t size,
                           ctlpool::engine::cached::TagMap const_bytes) noexcept;
void ctlpool_seal_placed(const void* object, std::size_t size,
                         ctlpool::engine::cached::TagMap const_bytes) noexcept;
/// Its destructor is about to run. It may be given any address.
void ctlpool_unseal_variable(const void* block) noexcept;
/// The same two for a variable that is made in the place of its function's result.
void ctlpool_seal_result(const void* address, ctlpool::engine::cached::TagMap const_bytes) noexcept;
void ctlpool_unseal_result(const void* address, std::size_t size) noexcept;
}
