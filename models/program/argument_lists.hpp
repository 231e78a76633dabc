#pragma once

#include <cstdarg>

#include "support/variadic_kinds.hpp"

// A va_list of a program knows the kinds of the arguments in it. The pass emits these three calls,
// and no thread runs between the first two. Each list of kinds ends with `none`.
extern "C" {
void ctlpool_announce_kinds(const ctlpool::support::VariadicKind* kinds) noexcept;
const ctlpool::support::VariadicKind* ctlpool_take_kinds() noexcept;
/// It follows va_start.
void ctlpool_attach_kinds(std::va_list list, const ctlpool::support::VariadicKind* kinds) noexcept;
}

namespace ctlpool::program {

/// Of the arguments that va_arg has yet to take. Null if they are not known.
const support::VariadicKind* kinds_left_in(std::va_list list);

} // namespace ctlpool::program
