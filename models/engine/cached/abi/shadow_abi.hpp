#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/cached/base/layout.hpp"
#include "engine/cached/base/shadows.hpp"

// How a whole program keeps track of its undefined bits: see pass/definedness.hpp.
extern "C" {

// ---- Emitted by the pass. A shadow of type std::uint64_t is for 8 bytes at most.

std::uint64_t ctlpool_load_shadow(const void* address, std::size_t size) noexcept;
void ctlpool_store_shadow(void* address, std::size_t size, std::uint64_t shadow) noexcept;
/// Fails the run if any bit is undefined.
void ctlpool_test_shadow(const void* address, std::size_t size,
                         ctlpool::engine::cached::ValueUse use) noexcept;
/// The same three, after what ctlpool_read or ctlpool_write does.
std::uint64_t ctlpool_load_shadow_and_read(const void* address, std::size_t size) noexcept;
void ctlpool_store_shadow_and_write(void* address, std::size_t size, std::uint64_t shadow) noexcept;
void ctlpool_test_shadow_and_read(const void* address, std::size_t size,
                                  ctlpool::engine::cached::ValueUse use) noexcept;
/// The two stores, for one that has a type: see base/object_tag.hpp.
void ctlpool_store_typed(void* address, std::size_t size, std::uint64_t shadow,
                         std::uint32_t description) noexcept;
void ctlpool_store_typed_and_write(void* address, std::size_t size, std::uint64_t shadow,
                                   std::uint32_t description) noexcept;
void ctlpool_fill_shadow(void* address, std::size_t size, std::uint8_t shadow) noexcept;
void ctlpool_copy_shadow(void* to, const void* from, std::size_t size) noexcept;
/// A destructor has run, so the object's bytes are undefined.
void ctlpool_end_object(void* address, std::size_t size) noexcept;
/// The spare bits of a vector<bool> are undefined, except while one of its methods fills them.
void ctlpool_set_spare_bits(const std::uint64_t* word, unsigned first, const std::uint64_t* limit,
                            bool are_spare) noexcept;
void ctlpool_check_bit(const std::uint64_t* word, std::uint64_t mask) noexcept;
/// These go round a call that writes unseen: see memory/unseen_writes.hpp.
void ctlpool_watch_object(const void* address, std::size_t size) noexcept;
void ctlpool_watch_with_buffers(const void* address, std::size_t size) noexcept;
void ctlpool_watch_text(const void* address, std::size_t size) noexcept;
void ctlpool_settle_watches() noexcept;
[[noreturn]] void ctlpool_uses_uninitialised(ctlpool::engine::cached::ValueUse use) noexcept;

// ---- Also for the runtime

/// Does nothing, but the pass checks the arguments of all calls to the engine.
void ctlpool_use_value(int value) noexcept;
void ctlpool_define(void* address, std::size_t size) noexcept;
/// A read by library code whose result depends on every bit.
void ctlpool_read_defined(const void* address, std::size_t size) noexcept;
}
