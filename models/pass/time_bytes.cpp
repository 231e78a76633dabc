// Where a box could be taken apart, or a plain number could come to look like one, without any
// arithmetic.

#include <cstring>
#include <set>

#include <llvm/IR/IntrinsicInst.h>

#include "pass/box_emitter.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"
#include "pass/time.hpp"

namespace ctlpool::pass {
namespace {

constexpr std::uint64_t narrow_box_size = sizeof(std::uint32_t);

/// Whether either end of the access could lie inside a box.
bool may_cut(llvm::MaybeAlign alignment, const llvm::Value* size) {
  const auto* const bytes = llvm::dyn_cast<llvm::ConstantInt>(size);
  return alignment.valueOrOne() < narrow_box_size || bytes == nullptr ||
         bytes->getZExtValue() % narrow_box_size != 0;
}

void watch_access(llvm::Instruction& access, llvm::Value* start, llvm::MaybeAlign alignment,
                  llvm::Value* size, bool writes) {
  if (!may_cut(alignment, size)) return;
  llvm::IRBuilder<> builder(&access);
  const auto tell = [&](llvm::StringRef name) {
    emit(builder, name, {start, builder.CreateZExt(size, builder.getInt64Ty())})
        ->addParamAttr(0, llvm::Attribute::NoCapture);
  };
  if (writes || llvm::isa<llvm::MemIntrinsic>(access))
    tell(writes ? "ctlpool_time_before_write" : "ctlpool_time_note_read");
  // A call between a load and that for its shadow would keep hook_accesses() from merging them.
  builder.SetInsertPoint(access.getNextNode());
  if (writes || llvm::isa<llvm::LoadInst>(access))
    tell(writes ? "ctlpool_time_after_write" : "ctlpool_time_note_read");
}

class TaggedConstants {
public:
  void search(const llvm::Value* value) { // NOLINT(misc-no-recursion): as deep as the constant
    if (const auto* const number = llvm::dyn_cast<llvm::ConstantInt>(value)) {
      const llvm::APInt& bits = number->getValue();
      search_bytes({reinterpret_cast<const char*>(bits.getRawData()), bits.getBitWidth() / 8});
    } else if (const auto* const table = llvm::dyn_cast<llvm::ConstantDataSequential>(value)) {
      search_bytes(table->getRawDataValues());
    } else if (const auto* const whole = llvm::dyn_cast<llvm::ConstantAggregate>(value)) {
      for (const llvm::Value* part : whole->operand_values()) search(part);
    }
  }

  [[nodiscard]] const std::set<std::uint32_t>& found() const { return found_; }

private:
  void search_bytes(llvm::StringRef bytes) {
    for (; bytes.size() >= narrow_box_size; bytes = bytes.drop_front()) {
      std::uint32_t bits = 0;
      std::memcpy(&bits, bytes.data(), sizeof bits);
      if (engine::cached::has_narrow_tag(bits)) found_.insert(bits);
    }
  }

  std::set<std::uint32_t> found_;
};

} // namespace

void watch_bytes_of_boxes(llvm::Function& function) {
  for (llvm::Instruction* access : all_of_kind<llvm::Instruction>(function)) {
    if (is_the_checkers(*access)) continue;
    if (auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(access)) {
      if (auto* const copy = llvm::dyn_cast<llvm::MemTransferInst>(fill))
        watch_access(*copy, copy->getSource(), copy->getSourceAlign(), copy->getLength(), false);
      watch_access(*fill, fill->getDest(), fill->getDestAlign(), fill->getLength(), true);
    } else if (llvm::Value* const start = llvm::getLoadStorePointerOperand(access);
               start != nullptr && !access->hasMetadata(llvm::LLVMContext::MD_range)) { // a bool
      const auto size = function.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(access));
      watch_access(*access, start, llvm::getLoadStoreAlignment(access),
                   llvm::ConstantInt::get(llvm::Type::getInt64Ty(function.getContext()), size),
                   llvm::isa<llvm::StoreInst>(access));
    }
  }
}

void declare_lookalike_constants(llvm::Function& entry) {
  TaggedConstants finder;
  for (const llvm::GlobalVariable& variable : entry.getParent()->globals()) {
    if (variable.hasInitializer()) finder.search(variable.getInitializer());
  }
  for (const llvm::Function& function : *entry.getParent()) {
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      for (const llvm::Value* operand : instruction.operand_values()) finder.search(operand);
    }
  }
  llvm::IRBuilder<> builder(entry.getContext());
  builder.SetInsertPointPastAllocas(&entry);
  for (const std::uint32_t bits : finder.found())
    emit(builder, "ctlpool_time_note_plain", {builder.getInt64(bits)});
}

} // namespace ctlpool::pass
