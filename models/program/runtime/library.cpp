// The parts of libstdc++ that are not in its headers.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-*): the names are the library's

#include <condition_variable>
#include <future>
#include <ios>
#include <list>
#include <map>
#include <thread>
#include <unordered_map>
#include <utility>

#include "program/runtime/ordering.hpp"
#include "program/runtime/runtime.hpp"

namespace runtime = ctlpool::runtime;
using Node = std::_Rb_tree_node_base;
using RehashPolicy = std::__detail::_Prime_rehash_policy;

// ---- Threads and waiting

std::thread::_State::~_State() = default;

void std::thread::_M_start_thread(_State_ptr state, void (* /*unused*/)()) {
  const auto run = [](void* owned) -> void* {
    const _State_ptr state(static_cast<_State*>(owned));
    state->_M_run();
    return nullptr;
  };
  runtime::start_thread(&_M_id._M_thread, run, state.release());
}

void std::thread::join() {
  if (const int error = joinable() ? pthread_join(native_handle(), nullptr) : EINVAL)
    __throw_system_error(error);
  _M_id = id();
}

void std::thread::detach() {
  if (!joinable()) __throw_system_error(EINVAL);
  pthread_detach(std::exchange(_M_id, id())._M_thread);
}

unsigned std::thread::hardware_concurrency() noexcept { return runtime::processors(); }

/// With its anchor from the start, a state need not say whether it has been used.
std::condition_variable::condition_variable() noexcept {
  pthread_cond_init(native_handle(), nullptr);
}
std::condition_variable::~condition_variable() noexcept = default;
void std::condition_variable::notify_one() noexcept { _M_cond.notify_one(); }
void std::condition_variable::notify_all() noexcept { _M_cond.notify_all(); }
void std::condition_variable::wait(unique_lock<mutex>& lock) { _M_cond.wait(*lock.mutex()); }

void std::notify_all_at_thread_exit(condition_variable& condition, unique_lock<mutex> lock) {
  if (!lock.owns_lock())
    ctlpool_misused("notify_all_at_thread_exit is given a lock that is not held");
  using Notifier = pair<condition_variable*, mutex*>;
  const auto notify = [](void* erased) {
    const Notifier notifier = *static_cast<Notifier*>(erased);
    notifier.second->unlock();
    notifier.first->notify_all();
  };
  runtime::at_thread_exit(runtime::ExitStage::notifications, notify,
                          runtime::new_unowned<Notifier>({&condition, lock.release()}));
}

namespace std {
__thread void* __once_callable;
__thread void (*__once_call)();
extern "C" void __once_proxy() { __once_call(); }
} // namespace std

std::__future_base::_Result_base::_Result_base() = default;
std::__future_base::_Result_base::~_Result_base() = default;

void std::__future_base::_State_baseV2::_Make_ready::_M_set() {
  runtime::at_thread_exit(runtime::ExitStage::notifications, _S_run, this);
}

void std::__future_base::_State_baseV2::_Make_ready::_S_run(void* owned) {
  const unique_ptr<_Make_ready> self(static_cast<_Make_ready*>(owned));
  if (const auto state = self->_M_shared_state.lock())
    state->_M_status._M_store_notify_all(_Status::__ready, memory_order_release);
}

bool std::__atomic_futex_unsigned_base::_M_futex_wait_until(unsigned* address, unsigned value,
                                                            bool timed, chrono::seconds seconds,
                                                            chrono::nanoseconds nanoseconds) {
  const timespec deadline{seconds.count(), nanoseconds.count()};
  return runtime::sleep_on(address, value, CLOCK_REALTIME, timed ? &deadline : nullptr);
}

bool std::__atomic_futex_unsigned_base::_M_futex_wait_until_steady(
    unsigned* address, unsigned value, bool timed, chrono::seconds seconds,
    chrono::nanoseconds nanoseconds) {
  const timespec deadline{seconds.count(), nanoseconds.count()};
  return runtime::sleep_on(address, value, CLOCK_MONOTONIC, timed ? &deadline : nullptr);
}

void std::__atomic_futex_unsigned_base::_M_futex_notify_all(unsigned* address) {
  ctlpool_sched_wake_sleepers(address, true);
}

std::chrono::system_clock::time_point std::chrono::system_clock::now() noexcept {
  return time_point(nanoseconds(runtime::read_clock(CLOCK_REALTIME)));
}

std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  return time_point(nanoseconds(runtime::read_clock(CLOCK_MONOTONIC)));
}

// ---- Exceptions. The library counts references to one unseen, which orders its users before its
// end, though not among themselves. Updates of the padding beside that count show this order to the
// race detector.

void release_exception(std::exception_ptr*) noexcept
    asm("unseen__ZNSt15__exception_ptr13exception_ptr10_M_releaseEv");
extern "C" int real_memcmp(const void* left, const void* right, std::size_t size) noexcept;

void std::exception_ptr::_M_release() noexcept {
  auto* const count = static_cast<std::uint8_t*>(_M_exception_object) - 128;
  std::uint8_t* const padding = count + 8;
  const auto is_last = [count] {
    static constexpr int one = 1;
    return real_memcmp(count, &one, sizeof one) == 0;
  };
  if (!is_last()) runtime::fetch_add(padding, 0, runtime::Order::release);
  // Other threads may have let go meanwhile.
  if (is_last()) runtime::acquire_as_last_owner(padding);
  release_exception(this);
}

extern "C" void unseen___cxa_end_catch();
extern "C" void model___cxa_end_catch() {
  const std::exception_ptr last_reference = std::current_exception();
  unseen___cxa_end_catch();
}

namespace std {
[[noreturn]] void __glibcxx_assert_fail(const char* file, int line, const char* /*function*/,
                                        const char* condition) noexcept {
  ctlpool_assertion_failed(condition, file, static_cast<unsigned>(line));
}
} // namespace std

// ---- Containers

/// Only code that is compiled with -fno-rtti asks.
bool std::_Sp_make_shared_tag::_S_eq(const type_info& type) noexcept {
  return type == typeid(_Sp_make_shared_tag);
}

void std::__detail::_List_node_base::_M_hook(_List_node_base* const position) noexcept {
  _M_next = position;
  _M_prev = position->_M_prev;
  _M_prev->_M_next = this;
  position->_M_prev = this;
}

void std::__detail::_List_node_base::_M_unhook() noexcept {
  _M_prev->_M_next = _M_next;
  _M_next->_M_prev = _M_prev;
}

/// Moves the nodes of [first, last) to just before this one.
void std::__detail::_List_node_base::_M_transfer(_List_node_base* const first,
                                                 _List_node_base* const last) noexcept {
  if (this == last) return;
  for (_List_node_base* node = first; node != last;) {
    _List_node_base* const next = node->_M_next;
    node->_M_unhook();
    node->_M_hook(this);
    node = next;
  }
}

void std::__detail::_List_node_base::_M_reverse() noexcept {
  _List_node_base* node = this;
  do {
    std::swap(node->_M_next, node->_M_prev);
    node = node->_M_prev;
  } while (node != this);
}

void std::__detail::_List_node_base::swap(_List_node_base& left, _List_node_base& right) noexcept {
  _List_node_base spare{&spare, &spare};
  spare._M_transfer(left._M_next, &left);
  left._M_transfer(right._M_next, &right);
  right._M_transfer(spare._M_next, &spare);
}

void insert_into_tree(bool left, Node* node, Node* parent, Node& header) noexcept
    asm("unseen__ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_");
Node* erase_from_tree(Node* node, Node& header) noexcept
    asm("unseen__ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_");

namespace {

/// The header, which stands for end(), is the one red node whose grandparent is itself.
bool is_header(const Node* node) {
  return node->_M_color == std::_S_red &&
         (node->_M_parent == nullptr || node->_M_parent->_M_parent == node);
}

/// The next node in the direction of `ahead`.
Node* step(const Node* node, Node* Node::* ahead, Node* Node::* behind) {
  if (is_header(node)) return node->*behind;
  if (Node* next = node->*ahead) {
    while (next->*behind != nullptr) next = next->*behind;
    return next;
  }
  while (!is_header(node->_M_parent) && node->_M_parent->*ahead == node) node = node->_M_parent;
  return node->_M_parent;
}

/// Rebalancing may change any of them.
void write_ancestors(Node* node, Node& header) {
  for (; node != &header; node = node->_M_parent) ctlpool_write(node, sizeof(Node));
  ctlpool_write(&header, sizeof(Node));
}

} // namespace

Node* std::_Rb_tree_increment(Node* node) noexcept {
  return step(node, &Node::_M_right, &Node::_M_left);
}
Node* std::_Rb_tree_decrement(Node* node) noexcept {
  return step(node, &Node::_M_left, &Node::_M_right);
}
const Node* std::_Rb_tree_increment(const Node* node) noexcept {
  return _Rb_tree_increment(const_cast<Node*>(node));
}
const Node* std::_Rb_tree_decrement(const Node* node) noexcept {
  return _Rb_tree_decrement(const_cast<Node*>(node));
}

void std::_Rb_tree_insert_and_rebalance(const bool left, Node* node, Node* parent,
                                        Node& header) noexcept {
  ctlpool_write(node, sizeof(Node));
  write_ancestors(parent, header);
  insert_into_tree(left, node, parent, header);
}

Node* std::_Rb_tree_rebalance_for_erase(Node* const node, Node& header) noexcept {
  write_ancestors(node, header);
  return erase_from_tree(node, header);
}

std::size_t hash_bytes(const void* bytes, std::size_t size, std::size_t seed) noexcept
    asm("real__ZSt11_Hash_bytesPKvmm");
std::size_t next_bucket_count(const RehashPolicy*, std::size_t) noexcept
    asm("real__ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm");
std::pair<bool, std::size_t> needs_rehash(const RehashPolicy*, std::size_t, std::size_t,
                                          std::size_t) noexcept
    asm("real__ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm");

std::size_t std::_Hash_bytes(const void* bytes, std::size_t size, std::size_t seed) {
  ctlpool_read_defined(bytes, size);
  ctlpool_time_require_bytes(bytes, size);
  std::size_t word = 0;
  if (size == sizeof word) __builtin_memcpy(&word, bytes, sizeof word);
  else word = ctlpool_address_in_text(bytes, size);
  if (ctlpool_is_opaque(word)) return word; // a thread's id, which is as good as any hash of it
  ctlpool_addresses_hashed(bytes, size, "");
  return hash_bytes(bytes, size, seed);
}

std::size_t RehashPolicy::_M_next_bkt(std::size_t least) const {
  ctlpool_write(&_M_next_resize, sizeof _M_next_resize);
  return next_bucket_count(this, least);
}

std::pair<bool, std::size_t> RehashPolicy::_M_need_rehash(std::size_t buckets, std::size_t size,
                                                          std::size_t added) const {
  ctlpool_write(&_M_next_resize, sizeof _M_next_resize);
  return needs_rehash(this, buckets, size, added);
}

// ---- Streams. The checker has set up the standard ones, and swallows what they are given.

std::ios_base::Init::Init() = default;
std::ios_base::Init::~Init() = default;
bool std::ios_base::sync_with_stdio(bool /*wanted*/) { return true; }

#define OSTREAM_INSERT                                                                             \
  "_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l"
void* insert_text(void* stream, const char* text, long size) asm("unseen_" OSTREAM_INSERT);
void* checked_insert_text(void* stream, const char* text, long size) asm("model_" OSTREAM_INSERT);

void* checked_insert_text(void* stream, const char* text, long size) {
  ctlpool_read_defined(text, static_cast<std::size_t>(size));
  ctlpool_write(stream, sizeof(void*));
  ctlpool_use_stream(stream);
  return insert_text(stream, text, size);
}

// NOLINTEND(bugprone-reserved-identifier, readability-*)
