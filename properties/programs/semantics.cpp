#include "properties/programs/semantics.hpp"

#include <algorithm>
#include <utility>

namespace ctlpool::oracle {
namespace {

using Kind = Instruction::Kind;
using Order = HappensBefore;

void require(bool holds) {
  if (!holds) throw Unfit();
}

/// A number that grows without end would give no end of states.
Number number(int value) {
  require(value > -8 && value < 16);
  return static_cast<Number>(value);
}

std::uint8_t in_final_state(Number value) { return 1 + (static_cast<unsigned>(value) & 7U); }

bool passes(const Thread& thread, const Statement& statement) {
  const int left = thread.registers[statement.reg];
  switch (statement.test) {
  case Test::equal: return left == statement.value;
  case Test::unequal: return left != statement.value;
  case Test::less: return left < statement.value;
  default: return thread.pointer != 0;
  }
}

/// Performs one statement on Move::after.
class Operation {
public:
  Operation(Move& move, int thread, const Statement& statement)
      : move_(move), state_(move.after), order_(state_.order), id_(thread),
        self_(state_.threads[thread]), statement_(statement), reg_(self_.registers[statement.reg]),
        place_(statement.cell == own_block ? self_.pointer : statement.cell),
        cell_(state_.cells[place_]) {}

  /// False if the thread is blocked.
  bool perform() {
    if (statement_.cell == own_block) {
      require(self_.pointer != 0);
      if (cell_.is_freed) return halt(Fault::use_after_free);
      order_.use(id_, self_.pointer);
    }
    if (statement_.action == Action::await_visits) return await_visits();
    if (self_.phase != Phase::running) return end_wait();
    const int value = statement_.value;
    switch (statement_.action) {
    case Action::load: reg_ = load(); break;
    case Action::store: store(value); break;
    case Action::exchange:
      reg_ = load();
      store(value);
      break;
    case Action::compare_exchange:
      reg_ = load();
      if (reg_ == statement_.expected) store(value);
      break;
    case Action::fetch_add:
      reg_ = load();
      store(reg_ + value);
      break;
    case Action::count_atomically: store(load() + value); break;
    case Action::read: reg_ = read(); break;
    case Action::write: write(value); break;
    case Action::write_sum: write(reg_ + value); break;
    case Action::count: write(read() + value); break; // what could come between would race
    case Action::lock: require(!holds_mutex()); return take_mutex();
    case Action::try_lock:
      require(!holds_mutex());
      reg_ = take_mutex() ? 1 : 0;
      break;
    case Action::unlock: give_up_mutex(); break;
    case Action::wait:
    case Action::timed_wait:
      require(statement_.cell != own_block);
      give_up_mutex();
      self_.phase = Phase::waiting;
      break;
    case Action::notify_one:
    case Action::notify_all: require(statement_.cell != own_block); break;
    case Action::begin_visit:
      expect_ordered(order_.read(id_, Order::door));
      self_.visits = number(self_.visits + 1);
      break;
    case Action::end_visit:
      require(self_.visits-- > 0);
      order_.release_too(id_, Order::visits());
      break;
    case Action::report: require(std::exchange(self_.reported, in_final_state(reg_)) == 0); break;
    case Action::check: return passes(self_, statement_) || halt(Fault::assertion);
    default: perform_on_pointer();
    }
    return true;
  }

private:
  void perform_on_pointer() {
    switch (statement_.action) {
    case Action::allocate:
      require(state_.blocks < most_blocks);
      self_.pointer = global_cells + state_.blocks++;
      order_.use(id_, self_.pointer);
      order_.write(id_, self_.pointer);
      break;
    case Action::free: free(); break;
    case Action::load_link:
      order_.acquire(id_, Order::link(place_));
      self_.pointer = cell_.link;
      break;
    case Action::take_link: self_.pointer = 0; [[fallthrough]];
    case Action::exchange_link:
      order_.acquire(id_, Order::link(place_));
      std::swap(self_.pointer, cell_.link);
      order_.release(id_, Order::link(place_));
      break;
    case Action::read_shelf:
      expect_ordered(order_.read(id_, Order::shelf));
      self_.pointer = state_.shelf;
      break;
    case Action::write_shelf:
      expect_ordered(order_.write(id_, Order::shelf));
      state_.shelf = self_.pointer;
      break;
    case Action::exchange_shelf:
      expect_ordered(order_.write(id_, Order::shelf));
      std::swap(self_.pointer, state_.shelf);
      break;
    default: self_.pointer = 0;
    }
  }

  bool halt(Fault fault) {
    move_.fault = fault;
    return move_.halts = true;
  }
  void expect_ordered(bool is_ordered) {
    if (!is_ordered) move_.fault = Fault::race;
  }

  Number load() {
    order_.acquire(id_, Order::atomic(place_));
    return cell_.atomic;
  }
  void store(int value) {
    cell_.atomic = number(value);
    order_.release(id_, Order::atomic(place_));
  }
  Number read() {
    expect_ordered(order_.read(id_, place_));
    return cell_.plain;
  }
  void write(int value) {
    expect_ordered(order_.write(id_, place_));
    cell_.plain = number(value);
  }

  [[nodiscard]] bool holds_mutex() const { return cell_.holder == 1 + id_; }
  bool take_mutex() {
    if (cell_.holder != 0) return false;
    cell_.holder = 1 + id_;
    order_.acquire(id_, Order::mutex(place_));
    return true;
  }
  void give_up_mutex() {
    require(holds_mutex());
    cell_.holder = 0;
    order_.release(id_, Order::mutex(place_));
  }
  bool end_wait() {
    if (statement_.action == Action::timed_wait) reg_ = self_.phase == Phase::timed_out ? 1 : 0;
    self_.phase = Phase::running;
    return take_mutex();
  }

  /// It closes the door in one move, and finds that the visitors have gone in a later one.
  bool await_visits() {
    if (self_.phase == Phase::running) {
      expect_ordered(order_.write(id_, Order::door));
      self_.phase = Phase::woken;
      return true;
    }
    self_.phase = Phase::running;
    order_.acquire(id_, Order::visits());
    return std::ranges::all_of(state_.threads, [](const Thread& one) { return one.visits == 0; });
  }

  void free() {
    if (self_.pointer == 0) return;
    Cell& block = state_.cells[self_.pointer];
    if (std::exchange(block.is_freed, true)) halt(Fault::use_after_free);
    else if (!order_.follows_every_use(id_, self_.pointer)) move_.fault = Fault::use_after_free;
    else require(block.holder == 0);
  }

  Move& move_;
  State& state_;
  Order& order_;
  int id_;
  Thread& self_;
  const Statement& statement_;
  Number& reg_;
  int place_;
  Cell& cell_;
};

} // namespace

State Semantics::first_state() const {
  State state;
  state.threads[0].phase = Phase::running;
  follow_jumps(state, 0);
  return state;
}

/// A jump looks only at the thread's own variables, and each loop holds an operation.
void Semantics::follow_jumps(State& state, int thread) const {
  Thread& self = state.threads[thread];
  for (;;) {
    const Instruction& next = next_of(state, thread);
    if (next.kind != Kind::jump && next.kind != Kind::jump_if) return;
    const bool jumps = next.kind == Kind::jump || passes(self, *next.statement);
    self.next = jumps ? next.target : self.next + 1;
  }
}

void Semantics::add_moves(const State& state, std::vector<Move>& moves) const {
  for (int thread = 0; thread < std::ssize(code_); ++thread) {
    const Phase phase = state.threads[thread].phase;
    if (phase == Phase::waiting) add_wake_ups(state, thread, moves);
    else if (phase == Phase::running || phase == Phase::woken || phase == Phase::timed_out)
      add_moves_of(state, thread, moves);
  }
}

void Semantics::add_moves_of(const State& state, int thread, std::vector<Move>& moves) const {
  const Instruction& instruction = next_of(state, thread);
  if (instruction.kind == Kind::join && state.threads[instruction.target].phase != Phase::ended)
    return;
  Move move{state};
  State& after = move.after;
  Thread& self = after.threads[thread];
  switch (instruction.kind) {
  case Kind::spawn: {
    Thread& child = after.threads[instruction.target];
    require(child.phase == Phase::unstarted);
    child = {.phase = Phase::running, .pointer = self.pointer};
    after.order.release(thread, Order::thread(instruction.target));
    follow_jumps(after, instruction.target);
    break;
  }
  case Kind::join:
    after.threads[instruction.target].phase = Phase::joined;
    after.order.acquire(thread, Order::thread(instruction.target));
    break;
  case Kind::clear_registers: self.registers = {}; break;
  case Kind::end:
    for (const Cell& cell : after.cells) require(cell.holder != 1 + thread);
    require(self.visits == 0);
    self = {.phase = Phase::ended, .reported = self.reported};
    break;
  default:
    if (!Operation(move, thread, *instruction.statement).perform()) return;
  }
  if (self.phase == Phase::running) {
    ++self.next;
    follow_jumps(after, thread);
  }
  const Statement* const statement = instruction.statement;
  if (statement != nullptr &&
      (statement->action == Action::notify_one || statement->action == Action::notify_all))
    add_notifications(move, *statement, moves);
  else moves.push_back(move);
}

/// A waiter first leaves the condition, and takes the mutex in a later move.
void Semantics::add_wake_ups(const State& state, int thread, std::vector<Move>& moves) const {
  if (next_of(state, thread).statement->action == Action::timed_wait) {
    moves.push_back({state, Move::Cause::time_out});
    moves.back().after.threads[thread].phase = Phase::timed_out;
  }
  const std::optional<int> limit = program_.spurious_wakeups;
  if (limit && state.spurious_wakeups == *limit) return;
  moves.push_back({state, Move::Cause::spurious_wakeup});
  moves.back().after.threads[thread].phase = Phase::woken;
  if (limit) ++moves.back().after.spurious_wakeups;
}

void Semantics::add_notifications(const Move& move, const Statement& notification,
                                  std::vector<Move>& moves) const {
  const std::size_t first = moves.size();
  for (int thread = 0; thread < std::ssize(code_); ++thread) {
    if (move.after.threads[thread].phase != Phase::waiting ||
        next_of(move.after, thread).statement->cell != notification.cell)
      continue;
    if (moves.size() == first || notification.action == Action::notify_one) moves.push_back(move);
    moves.back().after.threads[thread].phase = Phase::woken;
  }
  if (moves.size() == first) moves.push_back(move);
}

/// A user's program may leave blocks that a global leads to. A model has no globals.
bool Semantics::leaks(const State& ended) const {
  std::array<bool, most_cells> is_kept{};
  const auto keep = [&](Pointer block) {
    for (; block != 0 && !ended.cells[block].is_freed && !is_kept[block];
         block = ended.cells[block].link)
      is_kept[block] = true;
  };
  if (route_ == Route::user) {
    keep(ended.shelf);
    for (int cell = 0; cell < global_cells; ++cell) keep(ended.cells[cell].link);
  }
  for (int block = global_cells; block < global_cells + ended.blocks; ++block) {
    if (!ended.cells[block].is_freed && !is_kept[block]) return true;
  }
  return false;
}

FinalState Semantics::final_state(const State& ended) const {
  FinalState result{};
  for (int thread = 0; thread <= most_first_threads; ++thread)
    result[thread] = ended.threads[thread].reported;
  for (unsigned bit = 0; bit < 2 * global_cells; ++bit) {
    const Cell& cell = ended.cells[bit / 2];
    if ((program_.observed >> bit & 1U) != 0)
      result[first_global_in_final_state + bit] =
          in_final_state(bit % 2 == 0 ? cell.atomic : cell.plain);
  }
  return result;
}

} // namespace ctlpool::oracle
