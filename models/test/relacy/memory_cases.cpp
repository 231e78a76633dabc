// Programs for relacy_memory_test.cpp, which compiles them as a model is compiled.

#include "test/relacy/memory_cases.hpp"

#include <array>
#include <atomic>
#include <cstring>
#include <exception>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>

#include "engine/relacy/shim.hpp"
#include "test/shim_runs.hpp"

namespace ctlpool::test {
namespace {

using Shim = engine::relacy::RelacyShim;
using Flag = Shim::Atomic<bool>;

// Volatile, so that the optimiser keeps each access.
template <class T> [[gnu::noinline]] void put(T& place) { static_cast<volatile T&>(place) = 1; }
template <class T> [[gnu::noinline]] T get(const T& place) {
  return static_cast<const volatile T&>(place);
}

/// Runs `first` to its end and then `second`, on two threads, with nothing that orders memory.
template <class First, class Second> void in_turn(First first, Second second) {
  Threads<Shim> threads;
  threads.start(first);
  Shim::await_rest();
  threads.start(second);
}

// ---- What orders accesses

void lock(const MemoryCase& test) {
  int data = 0;
  Shim::Mutex mutex;
  Shim::Mutex other;
  const auto put_under = [&](Shim::Mutex& held) {
    const std::lock_guard guard(held);
    put(data);
  };
  together<Shim>([&] { put_under(mutex); }, [&] { put_under(test.faulty ? other : mutex); });
}

void atomic(const MemoryCase& test) {
  int data = 0;
  Flag ready{false};
  together<Shim>(
      [&] {
        if (!test.faulty) put(data);
        ready.store(true);
        if (test.faulty) put(data);
      },
      [&] {
        if (ready.load()) get(data);
      });
}

void spawn(const MemoryCase& test) {
  int data = 0;
  Threads<Shim> threads;
  if (!test.faulty) put(data);
  threads.start([&] { get(data); });
  if (test.faulty) put(data);
}

void join(const MemoryCase& test) {
  int data = 0;
  Threads<Shim> threads;
  threads.start([&] { get(data); });
  if (test.faulty) Shim::await_rest();
  else threads.join();
  put(data);
}

void interrupt(const MemoryCase& test) {
  int data = 0;
  Threads<Shim> threads;
  Shim::Thread& sleeper = threads.start([&] {
    Shim::Mutex mutex;
    std::unique_lock held(mutex);
    Shim::Condition().wait(held, Shim::deadline_after(forever));
    get(data);
  });
  if (!test.faulty) put(data);
  sleeper.interrupt();
  if (test.faulty) put(data);
}

void successive_threads(const MemoryCase& test) {
  int data = 0;
  in_turn([&] { get(data); }, [&] { test.faulty ? put(data) : static_cast<void>(get(data)); });
}

void std_atomic(const MemoryCase& test) {
  int data = 0;
  std::atomic<int> ready{0};
  in_turn(
      [&] {
        put(data);
        ready.store(1, test.faulty ? std::memory_order_relaxed : std::memory_order_release);
      },
      [&] {
        if (ready.load(std::memory_order_acquire) == 1) get(data);
      });
}

void std_compare_exchange(const MemoryCase& test) {
  int data = 0;
  std::atomic<long> ready{0};
  in_turn(
      [&] {
        put(data);
        ready.fetch_add(2, std::memory_order_release);
      },
      [&] {
        long expected = test.faulty ? 1 : 2; // a failure orders nothing here
        ready.compare_exchange_strong(expected, 3, std::memory_order_acquire,
                                      std::memory_order_relaxed);
        if (expected == 2) get(data);
      });
}

void std_fence(const MemoryCase& test) {
  int data = 0;
  std::atomic<bool> ready{false};
  in_turn(
      [&] {
        put(data);
        std::atomic_thread_fence(std::memory_order_release);
        ready.store(true, std::memory_order_relaxed);
      },
      [&] {
        if (!ready.load(std::memory_order_relaxed)) return;
        if (!test.faulty) std::atomic_thread_fence(std::memory_order_acquire);
        get(data);
      });
}

// ---- Which bytes an access covers

void neighbouring_bytes(const MemoryCase& test) {
  alignas(8) std::array<char, 8> bytes{};
  together<Shim>([&] { put(bytes[2]); }, [&] { put(bytes[test.faulty ? 2 : 3]); });
}

void part_of_a_word(const MemoryCase& test) {
  std::array<int, 2> words{};
  char* const bytes = reinterpret_cast<char*>(words.data());
  together<Shim>([&] { put(words[0]); }, [&] { get(bytes[test.faulty ? 3 : 4]); });
}

/// `touch` uses as many bytes as it is told to, while another thread writes byte 40.
template <class Touch> void up_to_a_write(const MemoryCase& test, Touch touch) {
  std::array<char, 100> bytes{};
  together<Shim>([&] { touch(bytes.data(), test.faulty ? 41 : 40); }, [&] { put(bytes[40]); });
}

void fill(const MemoryCase& test) {
  up_to_a_write(test, [](char* bytes, std::size_t size) { std::memset(bytes, 1, size); });
}

void copy_from(const MemoryCase& test) {
  up_to_a_write(test, [](char* bytes, std::size_t size) { std::memcpy(bytes + 50, bytes, size); });
}

void move_to(const MemoryCase& test) {
  up_to_a_write(test, [](char* bytes, std::size_t size) { std::memmove(bytes, bytes + 50, size); });
}

// ---- Where memory comes from

template <class Owner> void free_beside_a_reader(const MemoryCase& test, Owner owner) {
  const char* const data = reinterpret_cast<const char*>(owner.get());
  Threads<Shim> threads;
  threads.start([&] { get(*data); });
  if (!test.faulty) threads.join();
  owner.reset();
}

void free_object(const MemoryCase& test) { free_beside_a_reader(test, std::make_unique<int>()); }
void free_array(const MemoryCase& test) { free_beside_a_reader(test, std::make_unique<int[]>(3)); }
void free_aligned(const MemoryCase& test) {
  struct alignas(128) Line {};
  free_beside_a_reader(test, std::make_unique<Line>());
}

void use_after_free(const MemoryCase& test) {
  auto owner = std::make_unique<int>();
  const int* const data = owner.get();
  if (test.faulty) owner.reset();
  together<Shim>([&] { get(*data); });
}

void reused_memory(const MemoryCase& /*test*/) {
  const auto use_own_memory = [] {
    int local = 0;
    put(local);
    put(*std::make_unique<int>());
  };
  Threads<Shim> threads;
  for (int count = 0; count < 40; ++count) {
    threads.start(use_own_memory);
    Shim::await_rest();
  }
}

void static_data(const MemoryCase& test) {
  const auto use = [&] {
    static int data = get(test.faulty) ? 1 : 0; // whichever thread comes first initialises it
    test.faulty ? put(data) : static_cast<void>(get(data));
  };
  together<Shim>(use, use);
}

// ---- The standard library

void shared_pointer(const MemoryCase& test) {
  auto owner = std::make_shared<int>();
  const auto use = [&test, owner]() mutable {
    test.faulty ? put(*owner) : static_cast<void>(get(*owner));
    owner.reset();
  };
  Threads<Shim> threads;
  threads.start(use);
  threads.start(use);
}

void stop_token(const MemoryCase& test) {
  int data = 0;
  std::stop_source source;
  in_turn(
      [&] {
        if (!test.faulty) put(data);
        source.request_stop();
        if (test.faulty) put(data);
      },
      [&] { const std::stop_callback callback(source.get_token(), [&] { get(data); }); });
}

/// Whichever thread lets go of the exception last frees what it owns.
void shared_exception(const MemoryCase& test) {
  struct Error {
    std::shared_ptr<int> detail = std::make_shared<int>();
  };
  std::array<std::exception_ptr, 2> errors;
  errors[0] = errors[1] = std::make_exception_ptr(Error());
  Flag caught_it{false};
  const auto handle = [&](std::exception_ptr& error) {
    try {
      std::rethrow_exception(std::exchange(error, nullptr));
    } catch (const Error& caught) {
      for (int step = 0; step < 2; ++step) caught_it.store(true); // lets the other catch it too
      test.faulty ? put(*caught.detail) : static_cast<void>(get(*caught.detail));
    }
  };
  together<Shim>([&] { handle(errors[0]); }, [&] { handle(errors[1]); });
}

void dropped_exception(const MemoryCase& test) {
  auto detail = std::make_shared<int>();
  const int* const data = detail.get();
  std::exception_ptr error = std::make_exception_ptr(std::move(detail));
  std::exception_ptr copy = error;
  in_turn(
      [&] {
        if (!test.faulty) get(*data);
        copy = nullptr;
        if (test.faulty) get(*data);
      },
      [&] { error = nullptr; });
}

/// `change` works at the front of a list, while another thread reads a link there or further on.
template <class Change> void change_a_list(const MemoryCase& test, Change change) {
  std::list<int> list(5);
  const auto node = std::next(list.begin(), test.faulty ? 0 : 3);
  together<Shim>([&] { change(list, std::next(list.begin())); },
                 [&] { get(std::next(node) == list.end()); });
}

void list_insert(const MemoryCase& test) {
  change_a_list(test, [](auto& list, auto second) { list.insert(second, 0); });
}

void list_erase(const MemoryCase& test) {
  change_a_list(test, [](auto& list, auto second) { list.erase(second); });
}

void list_splice(const MemoryCase& test) {
  change_a_list(test, [](auto& list, auto second) { list.splice(list.begin(), list, second); });
}

// ---- The observer

void peek(const MemoryCase& test) {
  int data = 0;
  const auto look = [](void* place) { get(*static_cast<int*>(place)); };
  together<Shim>([&] { put(data); },
                 [&] { test.faulty ? look(&data) : test.control().peek(look, &data); });
}

} // namespace

#define CASE(name) {#name, name}

extern "C" void ctlpool_model_main(void* argument) {
  static const std::map<std::string_view, void (*)(const MemoryCase&)> cases{
      CASE(lock),
      CASE(atomic),
      CASE(spawn),
      CASE(join),
      CASE(interrupt),
      CASE(successive_threads),
      CASE(std_atomic),
      CASE(std_compare_exchange),
      CASE(std_fence),
      CASE(neighbouring_bytes),
      CASE(part_of_a_word),
      CASE(fill),
      CASE(copy_from),
      CASE(move_to),
      CASE(free_object),
      CASE(free_array),
      CASE(free_aligned),
      CASE(use_after_free),
      CASE(reused_memory),
      CASE(static_data),
      CASE(shared_pointer),
      CASE(stop_token),
      CASE(shared_exception),
      CASE(list_insert),
      CASE(list_erase),
      CASE(list_splice),
      CASE(peek),
      CASE(dropped_exception),
  };
  const MemoryCase& test = *static_cast<const MemoryCase*>(argument);
  cases.at(test.name)(test);
}

} // namespace ctlpool::test
