// The ends of the elements that the library keeps in its own storage.

#include "pass/check_builder.hpp"
#include "pass/declarations.hpp"
#include "pass/lifetimes.hpp"
#include "pass/object_ends.hpp"
#include "pass/program.hpp"
#include "pass/scalar_types.hpp"

namespace ctlpool::pass {
namespace {

bool is_of_another_allocator(const llvm::Function& function) {
  return function.getName().contains("_ZNSt16allocator_traitsI") &&
         !function.getName().contains("_ZNSt16allocator_traitsISaI") && function.arg_size() >= 2 &&
         function.getArg(1)->getType()->isPointerTy();
}

const llvm::DIType* first_of(llvm::DITemplateParameterArray parameters) {
  return parameters.empty() ? nullptr : parameters[0]->getType();
}

class ElementMarker {
public:
  ElementMarker(llvm::Module& module, EndedTypes& ended) : module_(module), ended_(ended) {}

  void mark_ends_in(llvm::Function& function) {
    const llvm::StringRef name = plain_name_of(function);
    if (name == "_M_destroy" && function.getName().contains("_ZNSt22_Optional_payload_base")) {
      for (llvm::ReturnInst* exit : all_of_kind<llvm::ReturnInst>(function))
        end_owned(*exit, function.getArg(0), class_of(function)->getTemplateParams(), false);
    }
    mark_storage_in(function);
    const bool is_of_a_deque = function.getName().contains("_ZNSt5deque") && !replaces_new();
    if (is_of_a_deque && function.getSubprogram()->getName() == "_M_destroy_data")
      end_range_of_a_deque(function);
    // A range is destroyed with its allocator only by these two containers.
    if (!function.getName().contains("_ZNSt6vector") &&
        !function.getName().contains("_ZNSt5deque") &&
        !(name == "_Destroy" && function.arg_size() == 3))
      return;
    for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
      const llvm::Function* const callee = call->getCalledFunction();
      if (callee != nullptr && plain_name_of(*callee) == "destroy" &&
          (is_of_another_allocator(*callee) ||
           (is_of_a_deque && callee->getName().contains("allocator_traitsISaI"))))
        end_owned(*place_after(*call), call->getArgOperand(1),
                  callee->getSubprogram()->getTemplateParams(), true);
    }
  }

private:
  /// A new element need not write the padding at its end, which a copy of it may read.
  Tags tags_after_end_of(const llvm::DIType* element, bool becomes_spare) {
    using namespace engine::cached;
    Tags tags = types_within(module_, element);
    const Tag of_its_class = ended_.tag_after_end_of(as_a_class(element)) & owner_bits;
    const std::uint64_t data_size = becomes_spare ? data_size_of(element) : 0;
    for (const auto& [offset, tag] : llvm::enumerate(tags))
      tag = (offset < data_size ? spare_type
             : becomes_spare    ? character_type
                                : std::max<Tag>(kind_of_type(tag), character_type)) |
            of_its_class | is_owned_byte;
    return tags;
  }

  /// Then a deque's storage goes back to the program.
  [[nodiscard]] bool replaces_new() const {
    return llvm::any_of(std::array{"model._Znwm", "model._ZnwmSt11align_val_t"},
                        [&](const char* name) {
                          const llvm::Function* const function = module_.getFunction(name);
                          return function != nullptr && is_the_programs_own(*function);
                        });
  }

  /// The element's type is the last parameter.
  void end_owned(llvm::Instruction& place, llvm::Value* element,
                 llvm::DITemplateParameterArray parameters, bool becomes_spare) {
    if (parameters.empty()) return;
    const llvm::DIType* const type = parameters[parameters.size() - 1]->getType();
    const Tags types = tags_after_end_of(type, becomes_spare);
    if (types.empty()) return;
    mark_bytes(place, end_in_place, element, size_in_bytes(type), &types);
    ended_.add_owned(type);
    ended_.has_spare_storage |= becomes_spare;
  }

  /// It takes two iterators, and does nothing if the elements have no destructor. Only the first
  /// and the last chunk can stay.
  void end_range_of_a_deque(llvm::Function& function) {
    enum Field : std::uint8_t { place, start_of_chunk, end_of_chunk };
    const llvm::DITemplateParameterArray parameters = class_of(function)->getTemplateParams();
    const Tags types = tags_after_end_of(first_of(parameters), true);
    if (types.empty()) return;
    for (llvm::ReturnInst* exit : all_of_kind<llvm::ReturnInst>(function)) {
      CheckBuilder builder(exit);
      const auto read = [&](unsigned iterator, Field field) {
        return builder.CreateLoad(
            builder.getPtrTy(),
            builder.CreateConstGEP1_64(builder.getPtrTy(), function.getArg(iterator), field));
      };
      const auto end = [&](llvm::Value* first, llvm::Value* last) {
        llvm::Value* const size = builder.CreatePtrDiff(builder.getInt8Ty(), last, first);
        builder.check(end_object, {first, size});
        emit_tag_call(*exit, end_in_place, {first, size}, &types);
      };
      llvm::Value* const last = read(2, place);
      llvm::Value* const is_one_chunk =
          builder.CreateICmpEQ(read(1, end_of_chunk), read(2, end_of_chunk));
      end(read(1, place), builder.CreateSelect(is_one_chunk, last, read(1, end_of_chunk)));
      end(builder.CreateSelect(is_one_chunk, last, read(2, start_of_chunk)), last);
    }
    add_spare(first_of(parameters));
  }

  /// Storage with no element yet is like that of one that was destroyed. The heap itself knows the
  /// spare capacity of a vector with std::allocator.
  void mark_storage_in(llvm::Function& function) {
    const llvm::StringRef name = plain_name_of(function);
    llvm::Instruction& start = *function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
    if (name == "construct" && is_of_another_allocator(function)) { // which may write nothing
      const std::size_t size =
          size_in_bytes(first_of(function.getSubprogram()->getTemplateParams()));
      if (size != 0) mark_bytes(start, begin_in_place, function.getArg(1), size);
    }
    const bool is_a_chunk = name == "_M_allocate_node" || name == "_M_deallocate_node";
    if ((!is_a_chunk && name != "_M_allocate" && name != "_M_deallocate") ||
        !function.getName().contains(is_a_chunk ? "_ZNSt11_Deque_base" : "_ZNSt12_Vector_base"))
      return;
    const llvm::DITemplateParameterArray parameters = class_of(function)->getTemplateParams();
    const Tags types = tags_after_end_of(first_of(parameters), true);
    const bool allocates = name.starts_with("_M_allocate");
    if (types.empty() || function.hasStructRetAttr() ||
        !(allocates ? function.getReturnType() : function.getArg(1)->getType())->isPointerTy())
      return;
    const llvm::DIType& allocator = *parameters[1]->getType();
    const bool is_standard =
        allocator.getName().starts_with("allocator<") && is_library_file(allocator.getFilename());
    if (is_standard && (!is_a_chunk || (!allocates && !replaces_new()))) return;
    const auto size_before = [&](llvm::Instruction& place) {
      constexpr std::size_t usual_chunk = 512;
      CheckBuilder builder(&place);
      const std::size_t element = size_in_bytes(first_of(parameters));
      llvm::Value* count = builder.getInt64(std::max<std::size_t>(usual_chunk / element, 1));
      if (!is_a_chunk) count = function.getArg(function.arg_size() - 1);
      return builder.CreateMul(count, builder.getInt64(element));
    };
    if (!allocates)
      return emit_tag_call(start, begin_in_place, {function.getArg(1), size_before(start)});
    for (llvm::ReturnInst* exit : all_of_kind<llvm::ReturnInst>(function))
      emit_tag_call(*exit, end_in_place, {exit->getReturnValue(), size_before(*exit)}, &types);
    add_spare(first_of(parameters));
  }

  void add_spare(const llvm::DIType* element) {
    ended_.add_owned(element);
    ended_.has_spare_storage = true;
  }

  llvm::Module& module_;
  EndedTypes& ended_;
};

} // namespace

void mark_ends_of_elements(llvm::Function& function, EndedTypes& ended) {
  ElementMarker(*function.getParent(), ended).mark_ends_in(function);
}

} // namespace ctlpool::pass
