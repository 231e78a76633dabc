#include "pass/bit_vectors.hpp"

#include <llvm/IR/IRBuilder.h>

#include "pass/faults.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

/// The last words of a vector<bool>. Its allocator comes before them.
enum BitVectorField : std::uint8_t {
  first_word,
  first_bit,
  last_word,
  last_bit,
  limit,
  field_count
};

void check_index(llvm::Function& method) {
  llvm::Argument* const self = method.getArg(0);
  const std::uint64_t words =
      std::max(self->getDereferenceableBytes(), self->getDereferenceableOrNullBytes()) /
      sizeof(void*);
  if (words < field_count) return;
  llvm::Instruction& start = *method.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  if (!start.getDebugLoc()) start.setDebugLoc(start_of(method));
  llvm::IRBuilder<> builder(&start);
  const auto read = [&](llvm::Type* type, BitVectorField field) {
    return builder.CreateLoad(
        type, builder.CreateConstGEP1_64(builder.getPtrTy(), self, words - field_count + field));
  };
  llvm::Value* const bytes =
      builder.CreatePtrDiff(builder.getInt8Ty(), read(builder.getPtrTy(), last_word),
                            read(builder.getPtrTy(), first_word));
  llvm::Value* const size = builder.CreateAdd(
      builder.CreateMul(bytes, builder.getInt64(CHAR_BIT)),
      builder.CreateZExt(read(builder.getInt32Ty(), last_bit), builder.getInt64Ty()));
  llvm::Value* index = builder.getInt64(0);
  if (method.arg_size() == 2) index = method.getArg(1);
  fail_if(builder.CreateICmpUGE(index, size), start,
          "an access lies past the last element of a vector");
}

} // namespace

void check_bit_vectors(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (is_compiled_with_the_program(function) && file_of(function).ends_with("/stl_bvector.h") &&
        function.getName().contains("St6vectorIb") &&
        llvm::is_contained({"operator[]", "front", "back"}, plain_name_of(function)))
      check_index(function);
  }
}

} // namespace ctlpool::pass
