#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "mutants/mutant.hpp"

// The text of a header with mutants in it.
namespace ctlpool::mutants {

/// For `ctlpool check --patch`. `text` is that of the mutant's header.
std::string as_patch(const Mutant& mutant, std::string_view text);

/// The header with each of its mutants beside the original code, behind a call that asks whether
/// that mutant is on: see switch.hpp. A mutant's number is its index. Those that are `left_out`
/// get no switch.
std::string with_switches(std::string_view header, std::string_view text,
                          std::span<const Mutant> mutants, const std::set<std::size_t>& left_out);

/// What compiled code holds for each switch that is part of it.
std::string mark_of(std::size_t mutant);

/// The mutants in whose code the compiler has found an error.
std::set<std::size_t> mutants_to_blame(std::string_view compiler_message);

} // namespace ctlpool::mutants
