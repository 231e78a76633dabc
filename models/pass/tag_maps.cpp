#include "pass/tag_maps.hpp"

#include <map>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include "pass/check_builder.hpp"
#include "pass/faults.hpp"

namespace ctlpool::pass {
namespace {

constexpr llvm::StringLiteral description_key = "ctlpool.access";

llvm::Constant* constant_for(llvm::Module& module, const Tags& map) {
  if (map.empty())
    return llvm::ConstantPointerNull::get(llvm::PointerType::get(module.getContext(), 0));
  const std::string name = "ctlpool.tags." + std::to_string(llvm::xxh3_64bits(map));
  if (llvm::GlobalVariable* const known = module.getNamedGlobal(name)) return known;
  llvm::Constant* const bytes = llvm::ConstantDataArray::get(module.getContext(), map);
  return new llvm::GlobalVariable(module, bytes->getType(), true, llvm::GlobalValue::PrivateLinkage,
                                  bytes, name);
}

/// The bytes of a local variable that an access or a marker is about.
struct Touch {
  explicit Touch(llvm::Instruction* user) : user(user) {
    const bool is_a_marker = llvm::isa<llvm::CallInst>(user);
    llvm::APInt offset(64, 0);
    (is_a_marker ? user->getOperand(0) : llvm::getLoadStorePointerOperand(user))
        ->stripAndAccumulateConstantOffsets(user->getDataLayout(), offset, true);
    first = offset.getZExtValue();
    size = is_a_marker ? llvm::cast<llvm::ConstantInt>(user->getOperand(1))->getZExtValue()
                       : user->getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(user));
    if (!is_a_marker) description = description_of(*user);
  }

  [[nodiscard]] bool has(std::uint64_t byte) const { return byte >= first && byte - first < size; }
  [[nodiscard]] bool overlaps(const Touch& other) const {
    return has(other.first) || other.has(first);
  }
  [[nodiscard]] Tag type_at(std::uint64_t byte) const {
    if (!is_a_call_of(user, declare_types) && !is_a_call_of(user, fix_type))
      return description & engine::cached::type_bits;
    return map_in(*user)[(byte - first) % map_in(*user).size()];
  }

  llvm::Instruction* user;
  std::uint64_t first;
  std::uint64_t size;
  std::uint32_t description = 0;
};

bool is_read_as_another_type(llvm::ArrayRef<Touch> touches) {
  std::map<std::uint64_t, std::uint64_t> types_read; // for each byte, a bit for each type
  for (const Touch& read : touches) {
    if (!llvm::isa<llvm::LoadInst>(read.user)) continue;
    for (std::uint64_t byte = read.first; read.has(byte); ++byte)
      types_read[byte] |= std::uint64_t{1} << read.type_at(byte);
  }
  for (const Touch& write : touches) {
    if (llvm::isa<llvm::LoadInst>(write.user)) continue;
    for (auto read = types_read.lower_bound(write.first);
         read != types_read.end() && write.has(read->first); ++read) {
      const Tag type = write.type_at(read->first);
      if (type > engine::cached::character_type && read->second != std::uint64_t{1} << type)
        return true;
    }
  }
  return false;
}

bool may_be_used_after(const Touch& end, llvm::AllocaInst& local, llvm::ArrayRef<Touch> touches) {
  return llvm::any_of(touches, [&](const Touch& use) {
    if (!use.overlaps(end) ||
        (use.description <= engine::cached::type_bits && !is_a_call_of(use.user, check_object)))
      return false;
    auto beginnings = markers_of(local, llvm::Intrinsic::lifetime_start);
    for (const Touch& touch : touches) {
      if (is_a_call_of(touch.user, begin_in_place) && touch.has(use.first))
        beginnings.push_back(touch.user);
    }
    return may_come_after(use.user, end.user, beginnings);
  });
}

} // namespace

bool is_a_call_of(const llvm::Value* value, llvm::StringRef name) {
  const auto* const call = llvm::dyn_cast<llvm::CallInst>(value);
  return call != nullptr && call->getCalledOperand()->getName() == name;
}

bool is_a_tag_marker(const llvm::Value* value) {
  const auto* const call = llvm::dyn_cast<llvm::CallInst>(value);
  return call != nullptr &&
         llvm::is_contained({declare_types, fix_type, begin_in_place, end_in_place, check_object},
                            call->getCalledOperand()->getName());
}

void emit_tag_call(llvm::Instruction& before, llvm::StringRef name,
                   llvm::ArrayRef<llvm::Value*> arguments, const Tags* map) {
  CheckBuilder builder(&before);
  llvm::SmallVector<llvm::Value*> all(arguments);
  if (map != nullptr)
    all.append({constant_for(*before.getModule(), *map), builder.getInt64(map->size())});
  llvm::CallInst* const call = builder.check(name, all);
  call->addParamAttr(0, llvm::Attribute::NoCapture);
  call->addFnAttr(llvm::Attribute::get(before.getContext(), "call-inline-cost", "0"));
}

void mark_bytes(llvm::Instruction& before, llvm::StringRef marker, llvm::Value* address,
                std::uint64_t size, const Tags* map) {
  emit_tag_call(before, marker, {address, llvm::IRBuilder<>(&before).getInt64(size)}, map);
}

llvm::ArrayRef<Tag> map_in(const llvm::Instruction& marker) {
  const llvm::Constant* const bytes =
      llvm::cast<llvm::GlobalVariable>(marker.getOperand(2))->getInitializer();
  return llvm::arrayRefFromStringRef(llvm::cast<llvm::ConstantDataArray>(bytes)->getAsString());
}

std::uint32_t description_of(const llvm::Instruction& access) {
  const llvm::MDNode* const node = access.getMetadata(description_key);
  return node != nullptr
             ? llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(0))->getZExtValue()
             : 0;
}

void add_to_description(llvm::Instruction& access, std::uint32_t bits) {
  llvm::Constant* const description = llvm::ConstantInt::get(
      llvm::Type::getInt32Ty(access.getContext()), description_of(access) | bits);
  access.setMetadata(description_key, llvm::MDNode::get(access.getContext(),
                                                        llvm::ValueAsMetadata::get(description)));
}

bool is_a_write_for_the_program(const llvm::Value& code) {
  const auto* const store = llvm::dyn_cast<llvm::StoreInst>(&code);
  return store != nullptr && (description_of(*store) & engine::cached::writes_for_the_program) != 0;
}

bool needs_its_tags(llvm::AllocaInst& local, llvm::ArrayRef<llvm::Instruction*> accesses) {
  llvm::SmallVector<Touch> touches;
  for (llvm::Instruction* access : accesses) {
    if (is_a_tag_marker(access) || description_of(*access) != 0) touches.emplace_back(access);
  }
  // Most variables are a scalar that is used as just that.
  if (llvm::all_of(touches, [&](const Touch& touch) {
        return touch.description != 0 && touch.type_at(0) == touches.front().type_at(0);
      }))
    return false;
  return is_read_as_another_type(touches) || llvm::any_of(touches, [&](const Touch& touch) {
           return is_a_call_of(touch.user, end_in_place) &&
                  may_be_used_after(touch, local, touches);
         });
}

} // namespace ctlpool::pass
