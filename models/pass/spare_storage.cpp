// The accesses with no type that may lie where a container has no element.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "pass/check_builder.hpp"
#include "pass/destroyed_objects.hpp"
#include "pass/member_markers.hpp"
#include "pass/members.hpp"
#include "pass/program.hpp"
#include "pass/tag_maps.hpp"

namespace ctlpool::pass {
namespace {

/// An arena that is used by its own name is only an array of bytes, whatever lies in it. As a
/// member it cannot be told from the array of an element, but by being taken as a block.
bool names_its_storage(const llvm::Value* address, bool is_a_block) {
  for (;; address = llvm::cast<llvm::User>(address)->getOperand(0)) {
    if (const std::optional<Field> field = field_named_by(address);
        is_a_block && field && field->type()->isArrayTy())
      return true;
    if (!llvm::isa<llvm::GEPOperator>(address) && !is_a_member_marker(address))
      return llvm::isa<llvm::AllocaInst, llvm::Constant>(address);
  }
}

void demand_no_spare_byte(llvm::Instruction& access, llvm::Value* address, llvm::Value* size) {
  if (!names_its_storage(address, llvm::isa<llvm::MemIntrinsic>(access)))
    demand_of_bytes(access, address, size, engine::cached::Demand::no_spare_byte);
}

} // namespace

void keep_out_of_spare_storage(llvm::Function& function) {
  for (llvm::Instruction* access : all_of_kind<llvm::Instruction>(function)) {
    if (access->hasMetadata(llvm::LLVMContext::MD_nosanitize)) continue;
    if (auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(access)) {
      demand_no_spare_byte(*fill, fill->getRawDest(), fill->getLength());
      if (auto* const copy = llvm::dyn_cast<llvm::MemTransferInst>(fill))
        demand_no_spare_byte(*copy, copy->getRawSource(), copy->getLength());
      continue;
    }
    llvm::Value* const address = llvm::getLoadStorePointerOperand(access);
    if (address == nullptr || is_a_write_for_the_program(*access) ||
        (llvm::isa<llvm::LoadInst>(access) && description_of(*access) != 0))
      continue;
    demand_no_spare_byte(*access, address,
                         CheckBuilder(access).getInt64(function.getDataLayout().getTypeStoreSize(
                             llvm::getLoadStoreType(access))));
  }
}

} // namespace ctlpool::pass
