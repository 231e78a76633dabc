#include "pass/object_names.hpp"

#include <optional>
#include <set>

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "support/object_names.hpp"
#include "support/origin.hpp"

namespace ctlpool::pass {
namespace {

namespace dwarf = llvm::dwarf;
using support::ObjectKind;
using support::Origin;
using OriginOf = Origin (*)(std::string_view file);

constexpr std::uint64_t bits_per_byte = 8;

/// The types of the C and C++ libraries and of the shims. Others are searched for members of these.
std::optional<ObjectKind> kind_of_library_type(llvm::StringRef name) {
  return llvm::StringSwitch<std::optional<ObjectKind>>(name.split('<').first)
      .Cases("atomic", "atomic_flag", "atomic_ref", "Atomic", ObjectKind::atomic)
      .Cases("pthread_mutex_t", "mtx_t", "Mutex", "BasicMutex", ObjectKind::lock)
      .Cases("mutex", "recursive_mutex", "timed_mutex", "recursive_timed_mutex", ObjectKind::lock)
      .Cases("condition_variable", "pthread_cond_t", "cnd_t", "Condition", ObjectKind::condition)
      .Cases("shared_mutex", "shared_timed_mutex", "pthread_rwlock_t", ObjectKind::compound)
      .Cases("counting_semaphore", "sem_t", "pthread_spinlock_t", ObjectKind::compound)
      .Cases("latch", "barrier", "pthread_barrier_t", ObjectKind::compound)
      .Case("condition_variable_any", ObjectKind::condition)
      .Default(std::nullopt);
}

bool is_pointer(const llvm::DIType& type) {
  return type.getTag() == dwarf::DW_TAG_pointer_type ||
         type.getTag() == dwarf::DW_TAG_reference_type ||
         type.getTag() == dwarf::DW_TAG_rvalue_reference_type;
}

/// What a typedef, a qualifier or a member stands for. Null for any other type.
const llvm::DIType* underlying(const llvm::DIType* type) {
  const auto* const derived = llvm::dyn_cast_or_null<llvm::DIDerivedType>(type);
  return derived != nullptr && !is_pointer(*derived) ? derived->getBaseType() : nullptr;
}

const llvm::DIType* bare(const llvm::DIType* type) {
  while (const llvm::DIType* const inner = underlying(type)) type = inner;
  return type;
}

std::uint64_t bits_of(const llvm::DIType* type) {
  while (type != nullptr && type->getSizeInBits() == 0) type = underlying(type);
  return type != nullptr ? type->getSizeInBits() : 0;
}

/// The last match counts, since an empty base class shares its offset with what follows it.
const llvm::DIDerivedType* part_at(const llvm::DICompositeType& whole, std::uint64_t bit) {
  const llvm::DIDerivedType* found = nullptr;
  for (const llvm::DINode* element : whole.getElements()) {
    const auto* const part = llvm::dyn_cast<llvm::DIDerivedType>(element);
    if (part != nullptr && !part->isStaticMember() && part->getOffsetInBits() <= bit &&
        bit < part->getOffsetInBits() + bits_of(part))
      found = part;
  }
  return found;
}

const llvm::Value* address_of_atomic(const llvm::Instruction& instruction) {
  if (const auto* const update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction))
    return update->getPointerOperand();
  if (const auto* const exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction))
    return exchange->getPointerOperand();
  return instruction.isAtomic() ? llvm::getLoadStorePointerOperand(&instruction) : nullptr;
}

/// What a variable is given, if it is given only one value and its address goes nowhere.
const llvm::Value* only_value_of(const llvm::Value& variable) {
  if (!llvm::isa<llvm::AllocaInst>(variable)) return nullptr;
  const llvm::Value* value = nullptr;
  for (const llvm::User* user : variable.users()) {
    if (llvm::isa<llvm::LoadInst, llvm::LifetimeIntrinsic>(user)) continue;
    const auto* const store = llvm::dyn_cast<llvm::StoreInst>(user);
    if (store == nullptr || store->getPointerOperand() != &variable || value != nullptr)
      return nullptr;
    value = store->getValueOperand();
  }
  return value;
}

/// Where an address points, in the terms of the source.
struct Place {
  const llvm::DIType* type = nullptr; // null if it is not known
  std::uint64_t bit = 0;              // the offset within that type
  llvm::StringRef name{};
  bool is_indirect = false;
  std::optional<ObjectKind> kind{};
  bool is_behind_a_pointer = false; // and not a reference
};

class Namer {
public:
  Namer(llvm::Module& module, OriginOf origin_of, bool names_plain_memory)
      : module_(module), origin_of_(origin_of), names_plain_memory_(names_plain_memory) {
    llvm::DebugInfoFinder finder;
    finder.processModule(module);
    for (const llvm::DIType* type : finder.types()) {
      if (llvm::isa_and_nonnull<llvm::DICompositeType>(bare(type)) && is_class_or_typedef(*type))
        classes_.try_emplace({type->getName().split('<').first, bits_of(type)}, type);
    }
  }

  void write_section() {
    for (const llvm::Function& function : module_) {
      if (!is_in_traces(function.getSubprogram())) continue;
      find_variables(function);
      for (const llvm::Instruction& instruction : llvm::instructions(function))
        name_in(instruction);
    }
    std::string text;
    llvm::raw_string_ostream out(text);
    out << ".pushsection " << support::object_names_section << "\n.ascii \"";
    out.write_escaped(records_) << "\"\n.popsection\n";
    module_.appendModuleInlineAsm(text);
  }

private:
  static bool is_class_or_typedef(const llvm::DIType& type) {
    return type.getTag() == dwarf::DW_TAG_typedef || llvm::isa<llvm::DICompositeType>(type);
  }

  [[nodiscard]] Origin origin_of(const llvm::DIScope& scope) {
    const auto [entry, is_new] = origins_.try_emplace(scope.getFile());
    if (is_new) entry->second = origin_of_(scope.getFilename());
    return entry->second;
  }

  [[nodiscard]] bool is_in_traces(const llvm::DIScope* scope) {
    return scope != nullptr &&
           (origin_of(*scope) == Origin::user || origin_of(*scope) == Origin::installed_library);
  }

  void find_variables(const llvm::Function& function) {
    variables_.clear();
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      for (const llvm::DbgVariableRecord& record :
           llvm::filterDbgVars(instruction.getDbgRecordRange())) {
        if (record.getType() == llvm::DbgVariableRecord::LocationType::Value) continue;
        const llvm::DIExpression* const path =
            record.isDbgAssign() ? record.getAddressExpression() : record.getExpression();
        if (path->getNumElements() == 0)
          variables_.try_emplace(record.getAddress(), record.getVariable());
      }
    }
  }

  void name_in(const llvm::Instruction& instruction) {
    const llvm::DILocation* const at = instruction.getDebugLoc();
    if (at == nullptr) return;
    if (const llvm::Value* const address = address_of_atomic(instruction)) {
      Place place = innermost(place_of(*address));
      place.kind = ObjectKind::atomic; // whatever its type: __atomic_load_n takes a plain int
      return add_record(*at, place);
    }
    if (names_plain_memory_) name_plain_memory(*at, instruction);
    const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call == nullptr || llvm::isa<llvm::IntrinsicInst>(call)) return;
    for (const llvm::Value* argument : call->args()) {
      if (!argument->getType()->isPointerTy()) continue;
      const Place given = place_of(*argument);
      const Place object = innermost(given);
      // An object is not its first member. Only for a global does the code not say which is meant.
      if (object.name == given.name || llvm::isa<llvm::GEPOperator, llvm::Constant>(argument))
        add_record(*at, object);
    }
  }

  /// What a load or a store uses, or the objects that the library is given.
  void name_plain_memory(const llvm::DILocation& at, const llvm::Instruction& instruction) {
    const auto add = [&](const llvm::Value& address) {
      Place place = innermost(place_of(address));
      if (place.kind) return;
      place.kind = ObjectKind::plain;
      place.is_indirect = place.is_behind_a_pointer;
      add_record(at, place);
    };
    if (const llvm::Value* const address = llvm::getLoadStorePointerOperand(&instruction))
      return add(*address);
    const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    const llvm::Function* const callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr || call->isLifetimeStartOrEnd() || is_in_traces(callee->getSubprogram()))
      return;
    for (const llvm::Value* argument : call->args()) {
      if (argument->getType()->isPointerTy()) add(*argument);
    }
  }

  void add_record(const llvm::DILocation& at, const Place& place) {
    if (!place.kind || place.name.empty()) return;
    const std::filesystem::path folder = at.getDirectory().str();
    std::string record;
    for (const std::string& field :
         {support::file_key(folder / at.getFilename().str()), std::to_string(at.getLine()),
          std::to_string(at.getColumn()), std::to_string(static_cast<int>(*place.kind)),
          place.name.str(), std::to_string(static_cast<int>(place.is_indirect))})
      record += field + '\0';
    if (written_.insert(record).second) records_ += record;
  }

  /// Goes down through members and elements, to an atomic, lock or condition, or else to a scalar.
  Place innermost(Place place) {
    while (place.type != nullptr) {
      const llvm::DIType& type = *place.type;
      if (const std::uint64_t size = bits_of(&type); size > 0) place.bit %= size; // in an array
      if (type.getTag() == dwarf::DW_TAG_atomic_type) place.kind = ObjectKind::atomic;
      else if (is_class_or_typedef(type) && origin_of(type) != Origin::user)
        place.kind = kind_of_library_type(type.getName());
      if (place.kind) break;

      const auto* const whole = llvm::dyn_cast<llvm::DICompositeType>(&type);
      if (whole == nullptr && underlying(&type) == nullptr) break;
      if (whole == nullptr || whole->getTag() == dwarf::DW_TAG_array_type) {
        place.type = whole != nullptr ? whole->getBaseType() : underlying(&type);
        continue;
      }
      const llvm::DIDerivedType* const part = part_at(*whole, place.bit);
      if (part == nullptr) break;
      place.type = part->getBaseType();
      place.bit -= part->getOffsetInBits();
      if (!part->getName().empty() && is_in_traces(part)) {
        place.name = part->getName();
        place.is_indirect = place.is_behind_a_pointer = false;
      }
    }
    return place;
  }

  static Place target_of(const llvm::DIType* pointer, llvm::StringRef name) {
    const auto* const type = llvm::dyn_cast_or_null<llvm::DIDerivedType>(bare(pointer));
    return {.type = type != nullptr ? type->getBaseType() : nullptr,
            .name = name,
            .is_indirect = true,
            .is_behind_a_pointer = type != nullptr && type->getTag() == dwarf::DW_TAG_pointer_type};
  }

  Place place_of(const llvm::Value& address) {
    if (const llvm::DILocalVariable* const variable = variables_.lookup(&address))
      return {variable->getType(), 0, variable->isArtificial() ? "" : variable->getName()};
    if (const auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(&address)) {
      llvm::SmallVector<llvm::DIGlobalVariableExpression*> found;
      global->getDebugInfo(found);
      if (found.empty()) return {};
      return {found[0]->getVariable()->getType(), 0, found[0]->getVariable()->getName()};
    }
    if (const auto* const step = llvm::dyn_cast<llvm::GEPOperator>(&address))
      return place_within(*step);
    if (const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&address))
      return place_behind(*load->getPointerOperand());
    if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(&address))
      return place_returned_by(*call);
    return {};
  }

  /// A member or an element. All elements of an array have one name, so an index does not matter.
  Place place_within(const llvm::GEPOperator& step) {
    const llvm::DataLayout& layout = module_.getDataLayout();
    Place place = place_of(*step.getPointerOperand());
    llvm::MapVector<llvm::Value*, llvm::APInt> indices;
    llvm::APInt offset(64, 0);
    if (!step.collectOffset(layout, 64, indices, offset) || offset.isNegative()) return {};

    // A cast leaves no instruction. It shows in a class that is too large for the address's type.
    if (auto* const cast = llvm::dyn_cast<llvm::StructType>(step.getSourceElementType());
        cast != nullptr && cast->hasName()) {
      const std::uint64_t size = layout.getTypeAllocSizeInBits(cast);
      if (size > bits_of(place.type)) place = {class_named(cast->getName(), size)};
    }
    place.bit += offset.getZExtValue() * bits_per_byte;
    return place;
  }

  /// LLVM's names are of the form "struct.ns::Name.12".
  [[nodiscard]] const llvm::DIType* class_named(llvm::StringRef name, std::uint64_t size) const {
    name = name.split('.').second.split('.').first;
    return classes_.lookup({name.substr(name.rfind(':') + 1), size});
  }

  /// Where the pointer or reference that is kept at that address points.
  Place place_behind(const llvm::Value& address) {
    const Place pointer = innermost(place_of(address));
    const Place target = target_of(pointer.kind ? nullptr : pointer.type, pointer.name);
    const llvm::Value* const value = only_value_of(address);
    if (value == nullptr || !following_.insert(&address).second) return target;
    // After `auto& lock = account.mutex`, the better name is "mutex".
    const Place source = place_of(*value);
    following_.erase(&address);
    const Place object = innermost(source);
    return object.kind && !object.name.empty() && innermost(target).kind &&
                   bits_of(target.type) <= bits_of(object.type)
               ? Place{object.type, 0, object.name, object.is_indirect}
               : target;
  }

  /// A container or a smart pointer lends its own name to what it returns, as in `forks[i]`.
  Place place_returned_by(const llvm::CallBase& call) {
    if (call.getIntrinsicID() == llvm::Intrinsic::threadlocal_address)
      return place_of(*call.getArgOperand(0));
    const llvm::Function* const callee = call.getCalledFunction();
    const llvm::DISubprogram* const function =
        callee != nullptr ? callee->getSubprogram() : nullptr;
    if (function == nullptr || function->getType() == nullptr ||
        function->getType()->getTypeArray().size() == 0)
      return {};
    llvm::StringRef name = function->getName().split('<').first;
    if (!is_in_traces(function) || name.starts_with("operator"))
      name = call.arg_empty() ? "" : innermost(place_of(*call.getArgOperand(0))).name;
    return target_of(function->getType()->getTypeArray()[0], name);
  }

  llvm::Module& module_;
  OriginOf origin_of_;
  bool names_plain_memory_;
  llvm::DenseMap<const llvm::DIFile*, Origin> origins_;
  llvm::DenseMap<std::pair<llvm::StringRef, std::uint64_t>, const llvm::DIType*> classes_;
  llvm::DenseMap<const llvm::Value*, const llvm::DILocalVariable*> variables_; // of one function
  llvm::SmallPtrSet<const llvm::Value*, 4> following_; // `p = p->next` leads back to `p`
  std::set<std::string> written_;
  std::string records_;
};

} // namespace

void name_objects_of_model(llvm::Module& module) {
  Namer(module, support::origin_in_model, /*names_plain_memory=*/false).write_section();
}

void name_objects_of_program(llvm::Module& module) {
  Namer(module, support::origin_in_program, /*names_plain_memory=*/true).write_section();
}

} // namespace ctlpool::pass
