#include "support/modules.hpp"

#include <dlfcn.h>

#include <set>
#include <stdexcept>

namespace ctlpool::support {
namespace {

std::set<const void*>& module_bases() {
  static std::set<const void*> bases;
  return bases;
}

const void* base_of(const void* address) {
  Dl_info found{};
  dladdr(address, &found);
  return found.dli_fbase;
}

} // namespace

EntryPoint load_module(const std::filesystem::path& module, const char* entry_name) {
  void* const library = dlopen(std::filesystem::absolute(module).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = library != nullptr ? dlsym(library, entry_name) : nullptr;
  if (entry == nullptr) throw std::runtime_error(dlerror()); // NOLINT(concurrency-mt-unsafe)
  module_bases().insert(base_of(entry));
  return reinterpret_cast<EntryPoint>(entry);
}

bool is_in_module(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return module_bases().contains(base_of(reinterpret_cast<const void*>(address)));
}

} // namespace ctlpool::support
