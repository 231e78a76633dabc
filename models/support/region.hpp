#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

#include <linux/mman.h>
#include <sys/mman.h>

namespace ctlpool::support {

enum class Sharing : std::uint8_t { this_process, with_children };

/// Zeroed address space that costs memory only where it is touched.
class Region {
public:
  explicit Region(std::size_t size, Sharing sharing = Sharing::this_process,
                  std::uintptr_t fixed_address = 0)
      : size_(size), sharing_(sharing) {
    const int flags = (sharing == Sharing::with_children ? MAP_SHARED : MAP_PRIVATE) |
                      (fixed_address != 0 ? MAP_FIXED_NOREPLACE : 0) | MAP_ANONYMOUS |
                      MAP_NORESERVE;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void* hint = reinterpret_cast<void*>(fixed_address);
    if (fixed_address == 0 && sharing == Sharing::with_children) hint = free_huge_page(size);
    void* const data = mmap(hint, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (data == MAP_FAILED) throw std::bad_alloc();
    data_ = static_cast<std::byte*>(data);
  }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() { munmap(data_, size_); }

  [[nodiscard]] std::size_t size() const { return size_; }
  template <class T> [[nodiscard]] T* as(std::size_t offset = 0) const {
    return reinterpret_cast<T*>(data_ + offset);
  }

  /// Gives whole pages back to the system. They read as zeros afterwards.
  void discard(std::size_t offset, std::size_t size) const {
    const std::size_t first = (offset + page_size - 1) / page_size * page_size;
    const std::size_t end = (offset + size) / page_size * page_size;
    if (first >= end) return;
    madvise(data_ + first, end - first,
            sharing_ == Sharing::with_children ? MADV_REMOVE : MADV_DONTNEED);
  }

  void prefer_huge_pages(std::size_t from) const {
    madvise(data_ + from, size_ - from, MADV_HUGEPAGE);
  }

  /// For whole huge pages that are still unused. Most systems give shared memory none unless asked
  /// like this, and the request may fail.
  void make_huge(std::size_t offset, std::size_t size) const {
    if (sharing_ == Sharing::this_process) return;
    for (std::size_t page = 0; page < size; page += huge_page_size) data_[offset + page] = {};
    madvise(data_ + offset, size, MADV_COLLAPSE);
  }

  static constexpr std::size_t page_size = 4096;
  static constexpr std::size_t huge_page_size = std::size_t{2} << 20U;
  static constexpr std::size_t worth_a_huge_page = std::size_t{256} << 10U;

private:
  /// The start of one, with so much free after it; null if there is none.
  static void* free_huge_page(std::size_t size) {
    const std::size_t reserved = size + huge_page_size;
    void* start =
        mmap(nullptr, reserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) return nullptr;
    munmap(start, reserved);
    std::size_t room = reserved;
    return std::align(huge_page_size, size, start, room);
  }

  std::byte* data_ = nullptr;
  std::size_t size_;
  Sharing sharing_;
};

} // namespace ctlpool::support
