#pragma once

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

// Each shared object has its own copy of a header's variables. The linker merges the copies only if
// their symbols are exported, which hidden visibility, -Bsymbolic, a version script or a plain
// dlopen all prevent. So what must exist once is found here without symbols.
namespace ctlpool::native {

/// Calls `visit(object, bytes)` for each segment of that type, in the order in which the
/// objects were loaded, until it returns true.
template <class Visit> void visit_segments(std::uint32_t type, Visit visit) {
  auto visit_object = [&](const dl_phdr_info& object) {
    for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
      const auto* const start = reinterpret_cast<const char*>(object.dlpi_addr + segment.p_vaddr);
      if (segment.p_type == type && visit(object, std::span(start, segment.p_filesz))) return true;
    }
    return false;
  };
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* erased) -> int {
        return (*static_cast<decltype(visit_object)*>(erased))(*object);
      },
      &visit_object);
}

/// The shared object that holds this code or initialised data. Empty for the program itself.
inline std::string object_holding(const void* address) {
  std::string name;
  visit_segments(PT_LOAD, [&](const dl_phdr_info& object, std::span<const char> bytes) {
    const auto offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(bytes.data());
    if (offset < bytes.size()) name = object.dlpi_name;
    return offset < bytes.size();
  });
  return name;
}

/// Takes a reference to the object that is never given back, so that dlclose leaves it in place.
inline void keep_loaded(const std::string& object) {
  if (object.empty()) return;
  // By name, since a program that is linked statically gets a warning if it mentions dlopen.
  if (void* const open = dlsym(RTLD_DEFAULT, "dlopen"))
    reinterpret_cast<decltype(&dlopen)>(open)(object.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

/// Its address tells which object the code that names it is in.
[[gnu::visibility("hidden")]] inline constexpr char this_object = 1;

/// Tells types apart by their names. It leaves out namespaces, which compilers spell differently.
template <class T> constexpr std::uint64_t hash_of_name() {
  const std::string_view function = std::source_location::current().function_name();
  const std::string_view name = function.substr(function.rfind("T = ") + 4);
  std::uint64_t hash = 0;
  std::uint64_t word = 0;
  for (const char letter : name.substr(0, name.find_first_of(";]") + 1)) {
    if (letter == ':') word = 0;
    else if (std::string_view("<>,;]").find(letter) != std::string_view::npos)
      hash = hash * 8191 + std::exchange(word, 0);
    else if (letter != ' ') word = word * 131 + static_cast<unsigned char>(letter);
  }
  return hash;
}

/// The one T of the process, which is the copy in the first loaded object that has one.
///
/// An object announces its copy with a beacon: a thread-local variable, since the loader tells
/// where the initial values of those are, and there are few to search.
template <class T> class OnePerProcess {
  static_assert(std::is_trivially_destructible_v<T>, "it is in use until the process ends");

public:
  static T& get() {
    T* const known = found.load(std::memory_order_acquire);
    return known != nullptr ? *known : find();
  }

private:
  // The first two are random. Change them with the layout of anything that objects share.
  using Signature = std::array<std::uint64_t, 3>;
  static constexpr Signature signature{0x8d1f'52c7'e4a9'306b, 0x47b3'f09e'61dc'a825,
                                       hash_of_name<T>()};

  struct Beacon {
    Signature signature;
    T& (*volatile copy)(); // volatile, so that the optimiser leaves the beacon whole
  };

  static T& own_copy() {
    static T copy;
    return copy;
  }

  static const Beacon* first_beacon() {
    const Beacon* first = nullptr;
    visit_segments(PT_TLS, [&](const dl_phdr_info& /*object*/, std::span<const char> bytes) {
      first = static_cast<const Beacon*>(
          memmem(bytes.data(), bytes.size(), signature.data(), sizeof(signature)));
      return first != nullptr;
    });
    return first;
  }

  /// Threads that race here find the same copy. A lock would have to nest with the loader's.
  [[gnu::noinline]] static T& find() {
    const Beacon* kept = nullptr;
    // The first object may be unloaded before we can keep it, and then another is the first.
    for (const Beacon* first = first_beacon(); first != kept; first = first_beacon()) {
      const std::string holder = object_holding(first);
      if (holder != object_holding(&this_object)) keep_loaded(holder);
      kept = first;
    }
    T& copy = (kept != nullptr ? *kept : beacon).copy();
    found.store(&copy, std::memory_order_release);
    return copy;
  }

  static inline thread_local constinit Beacon beacon{signature, own_copy};
  static inline constinit std::atomic<T*> found{nullptr};
};

} // namespace ctlpool::native
