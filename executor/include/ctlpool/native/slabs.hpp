#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

#include "ctlpool/native/parker.hpp"
#include "ctlpool/native/prefetch.hpp"
#include "ctlpool/native/primitives.hpp"
#include "ctlpool/native/process.hpp"

namespace ctlpool::native {

/// Memory for small objects once there are very many. Freeing those in random order costs malloc
/// several cache misses each, as it merges them with their neighbours.
///
/// A slab is 1 MiB of equal cells. It is freed once all have come back, so with no objects
/// left, at most one of each cell size stays. The objects may outlive the Slabs.
template <class Spinning> class Slabs {
public:
  static constexpr long many = 16'384;

  Slabs() = default;
  Slabs(const Slabs&) = delete;
  Slabs& operator=(const Slabs&) = delete;
  ~Slabs() { shelves_->return_batches(); }

  /// As std::make_shared. Each of the objects holds a share of `counted`.
  template <class T, class Counted, class... Arguments>
  std::shared_ptr<T> make_shared(const std::shared_ptr<Counted>& counted,
                                 Arguments&&... arguments) {
    const Allocator<T> allocator(counted.use_count() > many ? shelves_.get() : nullptr);
    return std::allocate_shared<T>(allocator, std::forward<Arguments>(arguments)...);
  }

private:
  static constexpr std::size_t line = cache_line;
  static constexpr std::size_t most_lines = 8; // in a cell
  static constexpr std::size_t slab_size = std::size_t{1} << 20;

  static constexpr std::size_t worth_a_batch = 16; // a slab with one in so many cells free

  class Shelves;

  struct FreeCell {
    FreeCell* next;
  };

  /// Cells that a slab has given out together: a list, or a row that was never used.
  struct Batch {
    void* take(std::size_t size) {
      --count;
      if (free == nullptr) return std::exchange(unused, unused + size);
      prefetch(free->next, size);
      return std::exchange(free, free->next);
    }

    std::size_t count = 0;
    FreeCell* free = nullptr;
    std::byte* unused = nullptr;
  };

  /// It lies at the start of its memory, and the cells follow.
  struct alignas(line) Slab {
    [[nodiscard]] bool is_shelved() const { return free_count >= cells / worth_a_batch; }

    static Slab& holding(void* cell) {
      const std::size_t offset = reinterpret_cast<std::uintptr_t>(cell) % slab_size;
      return *std::launder(reinterpret_cast<Slab*>(static_cast<std::byte*>(cell) - offset));
    }

    std::shared_ptr<Shelves> shelves;
    std::size_t lines; // in each cell
    std::size_t cells = (slab_size / line - 1) / lines;
    std::size_t free_count = 0;
    FreeCell* free = nullptr;
    Slab* older = nullptr;
    Slab* newer = nullptr;
  };
  static_assert(sizeof(Slab) == line);

  struct FreeSlab {
    void operator()(Slab* slab) const {
      std::destroy_at(slab);
      operator delete(slab, std::align_val_t{slab_size});
    }
  };
  using OwnedSlab = std::unique_ptr<Slab, FreeSlab>;

  /// Threads that allocate work through a batch, and so seldom meet those that free. A forked child
  /// frees nothing, since a lock may have been held at the fork.
  class Shelves : public std::enable_shared_from_this<Shelves> {
  public:
    void* allocate(std::size_t lines) {
      const std::lock_guard lock(batches_mutex_);
      Batch& batch = batches_[lines - 1];
      if (batch.count == 0) batch = shelved_batch(lines);
      if (batch.count == 0) batch = new_batch(lines);
      return batch.take(lines * line);
    }

    void deallocate(void* cell) {
      if (origin_.is_inherited()) return;
      Slab& slab = Slab::holding(cell);
      OwnedSlab empty; // goes after the lock, and may take this object with it
      const std::lock_guard lock(slabs_mutex_);
      WaiterList<Slab>& shelf = shelved_[slab.lines - 1];
      const bool was_shelved = slab.is_shelved();
      slab.free = new (cell) FreeCell{slab.free};
      ++slab.free_count;
      if (!was_shelved && slab.is_shelved()) shelf.link(slab);
      if (slab.free_count < slab.cells) return;
      shelf.unlink(slab);
      empty.reset(&slab);
    }

    /// Once nobody allocates any more.
    void return_batches() {
      for (std::size_t lines = 1; lines <= most_lines; ++lines) {
        for (Batch& batch = batches_[lines - 1]; batch.count > 0 && !origin_.is_inherited();)
          deallocate(batch.take(lines * line));
      }
    }

  private:
    Batch shelved_batch(std::size_t lines) {
      const std::lock_guard lock(slabs_mutex_);
      Slab* const slab = shelved_[lines - 1].newest();
      if (slab == nullptr) return {};
      shelved_[lines - 1].unlink(*slab);
      return {std::exchange(slab->free_count, 0), std::exchange(slab->free, nullptr)};
    }

    Batch new_batch(std::size_t lines) {
      void* const memory = operator new(slab_size, std::align_val_t{slab_size});
      const auto* slab = new (memory) Slab{.shelves = this->shared_from_this(), .lines = lines};
      return {.count = slab->cells, .unused = static_cast<std::byte*>(memory) + sizeof(Slab)};
    }

    Mutex<Spinning> batches_mutex_;
    std::array<Batch, most_lines> batches_; // by cell size
    alignas(2 * line) Origin origin_;
    Mutex<Spinning> slabs_mutex_;                      // also guards the slabs
    std::array<WaiterList<Slab>, most_lines> shelved_; // by cell size
  };

  /// Without shelves, or for an object that fits no cell, it is std::allocator.
  template <class T> struct Allocator {
    using value_type = T;

    explicit Allocator(Shelves* shelves) : shelves(shelves) {}
    template <class Other> Allocator(const Allocator<Other>& other) : shelves(other.shelves) {}
    bool operator==(const Allocator&) const = default;

    T* allocate(std::size_t count) {
      if (!uses_cell(count)) return std::allocator<T>().allocate(count);
      return static_cast<T*>(shelves->allocate((count * sizeof(T) + line - 1) / line));
    }

    void deallocate(T* object, std::size_t count) {
      if (uses_cell(count)) shelves->deallocate(object);
      else std::allocator<T>().deallocate(object, count);
    }

    [[nodiscard]] bool uses_cell(std::size_t count) const {
      return shelves != nullptr && alignof(T) <= line && count * sizeof(T) <= most_lines * line;
    }

    Shelves* shelves; // the slab of a cell keeps them alive
  };

  const std::shared_ptr<Shelves> shelves_ = std::make_shared<Shelves>();
};

} // namespace ctlpool::native
