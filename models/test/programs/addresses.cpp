// Programs whose behaviour depends on where their objects lie, and programs that only seem to.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "cases.h"
#include "together.hpp"

std::uintptr_t number(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

std::mutex mutex;
int* first;
int* second;

// ---- Reuse

CASE(a_fresh_block_may_have_a_freed_address) { // assertions
  int* block = new int(1);
  const std::uintptr_t old = number(block);
  delete block;
  block = new int(2);
  assert(number(block) != old); // here
  delete block;
}

CASE(blocks_that_lived_together_differ) { // verified
  int* const old = new int(1);
  int* const fresh = new int(2);
  delete old;
  assert(old != fresh);
  delete fresh;
}

CASE(a_reused_address_stays_reused) { // verified
  int* const old = new int(1);
  delete old;
  int* const fresh = new int(2);
  const bool is_reused = old == fresh;
  assert(is_reused == (fresh == old));
  if (is_reused) assert(*old == 2);
  delete fresh;
}

CASE(a_fresh_block_may_start_inside_a_freed_one) { // assertions
  char* const old = new char[64];
  const std::uintptr_t middle = number(old + 32);
  delete[] old;
  const auto fresh = std::make_unique<int>(2);
  assert(number(fresh.get()) != middle); // here
}

CASE(a_local_may_lie_where_part_of_another_did) { // assertions
  const int* stale = nullptr;
  {
    const int early[4] = {number(first) != 0};
    stale = &early[1];
  }
  const int late = 0;
  assert(stale != &late); // here
}

CASE(an_overlap_is_consistent) { // verified
  char* const old = new char[64];
  char* const middle = old + 32;
  char* const odd = old + 33;
  delete[] old;
  const auto fresh = std::make_unique<char[]>(48);
  assert(odd != fresh.get()); // since both blocks are aligned
  if (middle != fresh.get()) return;
  assert(odd == &fresh[1] && *odd == 0 && old != fresh.get() && old != &fresh[16]);
}

CASE(a_stale_member_in_an_ordered_set) { // assertions
  long* const old = new long[4];
  std::set<long*> seen{old + 2};
  delete[] old;
  const auto fresh = std::make_unique<long>();
  assert(seen.insert(fresh.get()).second); // here
}

CASE(reuse_on_one_of_two_orders) { // assertions
  first = new int(0);
  together(
      [] {
        const std::lock_guard lock(mutex);
        second = new int(0);
      },
      [] {
        const std::lock_guard lock(mutex);
        delete first;
      });
  assert(first != second); // here
  delete second;
}

struct Node {
  Node* next;
};
std::atomic<Node*> top;

CASE(aba_in_a_stack) { // no-use-after-free
  top = new Node{new Node{nullptr}};
  Node* const seen = top;
  Node* const next = seen->next;
  together(
      [=] {
        Node* expected = seen;
        if (top.compare_exchange_strong(expected, next)) delete top.exchange(nullptr);
      },
      [=] {
        Node* expected = seen;
        if (!top.compare_exchange_strong(expected, nullptr)) return;
        delete next;
        delete seen;
        top = new Node{nullptr};
      });
}

CASE(a_push_does_not_mind_aba) { // verified
  top = new Node{nullptr};
  together(
      [] {
        Node* const node = new Node{top};
        while (!top.compare_exchange_strong(node->next, node)) {
        }
      },
      [] {
        for (Node* node = top.exchange(nullptr); node != nullptr;)
          delete std::exchange(node, node->next);
        Node* const node = new Node{top};
        while (!top.compare_exchange_strong(node->next, node)) {
        }
      });
  for (Node* node = top.exchange(nullptr); node != nullptr;) delete std::exchange(node, node->next);
}

CASE(a_joined_threads_id_may_come_back) { // assertions
  std::thread early([] {});
  const std::thread::id id = early.get_id();
  early.join();
  std::thread late([] {});
  assert(late.get_id() != id); // here
  late.join();
}

CASE(a_stale_entry_in_an_ordered_set) { // assertions
  int* const old = new int(1);
  std::set<int*> seen{old};
  delete old;
  const auto fresh = std::make_unique<int>(2);
  assert(seen.insert(fresh.get()).second); // here
}

// ---- Order

CASE(later_need_not_lie_higher) { // assertions
  const auto early = std::make_unique<int>();
  const auto late = std::make_unique<int>();
  assert(std::less<>()(early.get(), late.get())); // here
}

CASE(the_order_of_addresses_is_total) { // verified
  std::vector<std::unique_ptr<int>> blocks;
  for (int count = 0; count < 4; ++count) blocks.push_back(std::make_unique<int>());
  std::sort(blocks.begin(), blocks.end());
  for (int low = 0; low < 4; ++low) {
    for (int high = low + 1; high < 4; ++high) assert(blocks[low] < blocks[high]);
  }
}

void lock_by_address(std::mutex& one, std::mutex& other) {
  const bool is_lower = std::less<>()(&one, &other);
  const std::lock_guard outer(is_lower ? one : other);
  const std::lock_guard inner(is_lower ? other : one);
}

CASE(both_lock_by_address) { // verified
  const auto other = std::make_unique<std::mutex>();
  together([&] { lock_by_address(mutex, *other); }, [&] { lock_by_address(*other, mutex); });
}

CASE(one_locks_by_age) { // no-deadlock
  const auto other = std::make_unique<std::mutex>();
  together([&] { lock_by_address(mutex, *other); },
           [&] {
             const std::lock_guard outer(mutex);
             const std::lock_guard inner(*other);
           });
}

CASE(strings_do_not_depend_on_an_order) { // verified
  std::string text(40, 'a');
  for (int round = 0; round < 30; ++round) text.replace(0, 1, std::string(20, 'b'));
}

CASE(qsort_moves_pointers) { // verified
  int values[] = {2, 3, 1};
  int* pointers[] = {&values[0], &values[1], &values[2]};
  std::qsort(pointers, 3, sizeof(int*), [](const void* left, const void* right) {
    return **static_cast<int* const*>(left) - **static_cast<int* const*>(right);
  });
  assert(*pointers[0] == 1 && memcmp(pointers, pointers, sizeof pointers) == 0);
}

// ---- Alignment and hashes

CASE(new_is_not_aligned_to_a_cache_line) { // assertions
  const auto block = std::make_unique<char[]>(64);
  assert(number(block.get()) % 64 == 0); // here
}

CASE(alignas_is) { // verified
  struct alignas(64) Line {
    char byte;
  };
  assert((number(std::make_unique<Line>().get()) & 63) == 0);
}

void align_by_hand(std::size_t slack) {
  const auto block = std::make_unique<char[]>(64 + slack);
  char* const line = reinterpret_cast<char*>((number(block.get()) + 63) & ~std::uintptr_t{63});
  assert(number(line) % 64 == 0);
  line[63] = 1;
}
CASE(aligns_with_enough_slack) { // verified
  align_by_hand(48);
}
CASE(aligns_with_too_little) { // no-crash
  align_by_hand(32);
}

std::mutex stripes[8];
std::mutex& stripe_of(const void* object) { return stripes[(number(object) >> 4) % 8]; }

CASE(two_objects_may_share_a_stripe) { // no-deadlock
  const auto one = std::make_unique<int>();
  const auto other = std::make_unique<int>();
  const std::lock_guard outer(stripe_of(one.get()));
  const std::lock_guard inner(stripe_of(other.get()));
}

CASE(an_object_keeps_its_stripe) { // verified
  const auto count = std::make_unique<int>();
  twice([&] {
    const std::lock_guard lock(stripe_of(count.get()));
    ++*count;
  });
}

CASE(counts_thread_ids_in_a_hash_table) { // verified
  std::unordered_set<std::thread::id> ids;
  twice([&] {
    const std::lock_guard lock(mutex);
    ids.insert(std::this_thread::get_id());
    ids.insert(std::this_thread::get_id());
  });
  assert(ids.size() == 2);
}

CASE(relies_on_the_order_of_a_hash_table) { // assertions
  int one = 0;
  int two = 0;
  int three = 0;
  const std::unordered_set<int*> table{&one, &two, &three};
  assert(*table.begin() == &three); // here
}

CASE(scrambles_an_address) { // incomplete
  const auto block = std::make_unique<int>();
  const std::lock_guard lock(stripes[number(block.get()) * 0x9e3779b97f4a7c15 >> 61]);
}

CASE(hashes_the_bytes_of_an_address) { // incomplete
  const auto block = std::make_unique<int>();
  unsigned hash = 0;
  for (std::size_t at = 0; at < sizeof block; ++at)
    hash = hash * 31 + reinterpret_cast<const unsigned char*>(&block)[at];
  const std::lock_guard lock(stripes[hash % 8]);
}

CASE(seeds_with_the_address_of_a_global) { // incomplete
  std::srand(static_cast<unsigned>(number(&first)));
}

CASE(seeds_with_the_address_of_a_constant) { // incomplete
  std::srand(static_cast<unsigned>(number("text")));
}

CASE(seeds_with_half_a_pointer) { // incomplete
  first = new int(0);
  using Half [[gnu::may_alias]] = unsigned;
  std::srand(*reinterpret_cast<const Half*>(&first));
}

CASE(prints_an_address) { // verified
  const auto block = std::make_unique<int>();
  std::printf("%p %x\n", static_cast<void*>(block.get()),
              static_cast<unsigned>(number(block.get())));
}

// ---- Pointers in disguise

/// Either thread may come first, and then the two states differ only in what `keep` was given.
template <class Keep> void publish_from_both(Keep keep) {
  const auto publish = [keep](int*& mine) {
    const std::lock_guard lock(mutex);
    mine = new int(0);
    if (first == nullptr || second == nullptr) keep(mine);
  };
  together([&] { publish(first); }, [&] { publish(second); });
}

std::uint64_t word;
constexpr std::uint64_t tag = std::uint64_t{0xbeef} << 48;

CASE(a_tag_does_not_hide_which_block) { // assertions
  publish_from_both([](int* block) { word = number(block) | tag; });
  assert(word << 16 >> 16 == number(first)); // here
}

CASE(a_tagged_pointer_keeps_its_block) { // verified
  word = number(new int(7)) | tag | 1;
  assert(word >> 48 == 0xbeef && (word & 1) == 1);
  assert(*reinterpret_cast<int*>(word & 0xffff'ffff'fffe) == 7);
}

CASE(a_shift_does_not_hide_which_block) { // assertions
  publish_from_both([](int* block) { word = number(block) << 16 | 3; });
  assert(word >> 16 == number(first)); // here
}

struct [[gnu::packed]] Packed {
  char kind;
  int* pointer;
} packed;

CASE(packing_does_not_hide_which_block) { // assertions
  publish_from_both([](int* block) { packed.pointer = block; });
  assert(packed.pointer == first); // here
}

CASE(a_packed_pointer_keeps_its_block) { // verified
  packed.pointer = new int(0);
}

char buffer[32];
CASE(a_copy_does_not_hide_which_block) { // assertions
  publish_from_both([](int* block) {
    int* const pair[2] = {block, block};
    memcpy(buffer + 3, pair, sizeof pair);
  });
  int* kept = nullptr;
  memcpy(&kept, buffer + 3, sizeof kept);
  assert(kept == first); // here
}

CASE(tag_is_set_through_a_union) { // verified
  union Tagged {
    std::uint64_t word;
    std::uint16_t parts[4];
  };
  static volatile std::uint64_t kept;
  const auto number = std::make_unique<int>(1);
  Tagged tagged{reinterpret_cast<std::uint64_t>(number.get())};
  tagged.parts[3] = 7;
  kept = tagged.word;
  assert(kept >> 48U == 7 && *reinterpret_cast<int*>(kept & 0xffff'ffff'ffff) == 1);
}

CASE(narrow_differences_are_no_addresses) { // verified
  static volatile unsigned first = 1, last = 3;
  assert(last - first < first - last);
}
