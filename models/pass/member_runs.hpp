#pragma once

#include <cstdint>

#include <llvm/IR/Use.h>

// A pointer to a member may serve to fill or copy a run of members, as in
// `memset(&s.first, 0, sizeof s - offsetof(S, first))`, and a wrong size looks much like that.
namespace ctlpool::pass {

/// The extent for the address of a member of that size, which is no array. It lets the engine
/// judge the end of a run: see engine/cached/base/member_extent.hpp.
std::uint64_t extent_of_member(const llvm::Use& use, std::uint64_t size);

} // namespace ctlpool::pass
