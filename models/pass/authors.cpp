#include "pass/authors.hpp"

#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

using engine::cached::Author;
using engine::cached::MemoryOrder;

/// Whether it was inlined from a function of the library that has one of these names.
bool is_part_of(const llvm::Instruction& instruction,
                std::initializer_list<llvm::StringRef> functions) {
  for (const llvm::DILocation* at = instruction.getDebugLoc();
       at != nullptr && is_library_file(at->getFilename()); at = at->getInlinedAt()) {
    if (llvm::is_contained(functions, at->getScope()->getSubprogram()->getName())) return true;
  }
  return false;
}

bool is_of_the_shim(llvm::StringRef file) {
  return file.starts_with(support::checker_prefix) &&
         (file.ends_with("/abi/shim.hpp") || file.ends_with("/pool/threads.hpp"));
}

Author author_in(llvm::StringRef file, const llvm::Instruction& instruction) {
  const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  if (load != nullptr && load->getPointerOperand()->getName().starts_with("_ZGV"))
    return Author::library; // the guard of a local static
  if (loads_anothers_task_count(load) ||
      is_part_of(instruction, {"use_count", "expired", "unique"}))
    return Author::program;
  if (is_part_of(instruction, {"_M_stop_requested", "_M_stop_possible"})) return Author::reporter;
  if (load != nullptr && is_a_users_program(*instruction.getModule()) && is_of_the_shim(file) &&
      !is_part_of(instruction, {"await"}))
    return Author::pool;
  if (is_library_file(file))
    return file.starts_with(support::checker_prefix) ? Author::checker : Author::library;
  const bool is_harness = !file.empty() && !is_a_users_program(*instruction.getModule()) &&
                          support::origin_in_model(file) == support::Origin::checker;
  return is_harness ? Author::checker : Author::program;
}

} // namespace

void attribute(engine::cached::AtomicAccess& access, const llvm::Instruction& instruction) {
  const llvm::StringRef file = author_of(instruction);
  access.author = author_in(file, instruction);
  // A stop state's weak operations count owners, or guess at a lock. Whatever a stop token tells
  // the program, it has acquired.
  access.reveals_nothing = file.ends_with("/stop_token") && is_library_file(file);
  // What the runtime models promises no place in the order of seq_cst operations.
  if (access.author != Author::checker || !file.contains("/runtime/")) return;
  for (MemoryOrder* order : {&access.order, &access.failure_order})
    *order = std::min(*order, MemoryOrder::acq_rel);
}

} // namespace ctlpool::pass
