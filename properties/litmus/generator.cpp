#include <algorithm>
#include <random>
#include <span>

#include "properties/litmus/test.hpp"

namespace ctlpool::litmus {
namespace {

/// Most tests are rings, in which each thread uses its own place and then its neighbour's. Those
/// show the most of a memory model for their size.
class Generator {
public:
  explicit Generator(std::uint64_t seed) : random_(seed), strength_(below(5)), fences_(below(3)) {}

  Test test() {
    Test test;
    switch (below(11)) {
    case 0: test = locked(); break;
    case 1: test = toggled(); break;
    case 2:
    case 3: test = published(); break;
    case 4: test = crossed(); break;
    default: test = ring();
    }
    for (int left = below(3); left > 0; --left) {
      Script& script = test.threads[below(test.threads.size())];
      script.insert(script.begin() + below(script.size() + 1), any_access(below(3)));
    }
    if (one_in(2) && test.threads.size() < MOST_THREADS) test.threads.emplace(test.threads.begin());
    std::rotate(test.threads.begin() + 1, test.threads.begin() + 1 + below(test.threads.size() - 1),
                test.threads.end());
    int results = 0;
    for (Script& script : test.threads) {
      for (Instruction& instruction : script) instruction.result = results++ % MOST_RESULTS;
    }
    return results <= MOST_RESULTS ? test : this->test();
  }

private:
  int below(std::size_t count) { return static_cast<int>(random_() % count); }
  bool one_in(int count) { return below(count) == 0; }
  template <class T> T one_of(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

  /// From no seq_cst at all, by way of release and acquire alone, to little else.
  Order order_for(bool reads, bool writes) {
    if (below(8) < std::array{0, 2, 3, 5, 7}.at(strength_)) return SEQ_CST;
    if (strength_ != 1 && one_in(2)) return RELAXED;
    if (reads && writes) return strength_ == 1 ? ACQ_REL : one_of({ACQUIRE, RELEASE, ACQ_REL});
    return reads ? ACQUIRE : RELEASE;
  }

  Instruction make(Kind kind, int place, int value) {
    const bool only_reads = kind == LOAD || kind == AWAIT || kind == POLL || kind == POLL_TWO;
    Instruction made{
        kind, order_for(kind != STORE, !only_reads), RELAXED, place, value, below(2), ALWAYS, 0};
    if (kind == COMPARE_EXCHANGE) made.failure_order = order_for(true, false);
    if (kind == FENCE) made.order = one_of({ACQUIRE, RELEASE, ACQ_REL, SEQ_CST, SEQ_CST, SEQ_CST});
    return made;
  }

  Instruction any_access(int place) {
    const Kind kind = one_of({LOAD, LOAD, LOAD, LOAD, LOAD, STORE, STORE, STORE, STORE, STORE, ADD,
                              COUNT, EXCHANGE, COMPARE_EXCHANGE});
    return make(kind, place, kind == ADD || kind == COUNT ? 4 : 1 + below(3));
  }

  void maybe_fence(Script& script) {
    if (below(3) < fences_) script.push_back(make(FENCE, 0, 0));
  }

  Test ring() {
    Test test{std::vector<Script>(one_of({2, 2, 3, 3, 3, 4}))};
    int place = 0;
    const int places = std::min(static_cast<int>(test.threads.size()), one_of({2, 3, 3, 4}));
    for (Script& script : test.threads) {
      script.push_back(any_access(place));
      if (one_in(12)) script.back() = make(one_of({POLL, POLL_TWO, AWAIT}), place, 1);
      if (one_in(6)) continue;
      maybe_fence(script);
      place = (place + 1) % places;
      script.push_back(any_access(place));
      if (one_in(12)) script.back() = make(one_of({POLL, POLL_TWO}), place, 1);
    }
    return test;
  }

  /// Plain data, or the end of a place, is passed along a chain of flags.
  Test published() {
    constexpr int data = PLACES - 1;
    Test test{std::vector<Script>(2 + below(2))};
    const Kind first = one_of({WRITE, WRITE, READ, LOAD, STORE, COUNT});
    test.threads[0].push_back(make(first, data, 2));
    for (std::size_t thread = 1, flag = 0; thread < test.threads.size();
         ++thread, flag += below(2)) {
      Script& sender = test.threads[thread - 1];
      maybe_fence(sender);
      sender.push_back(make(one_of({STORE, STORE, EXCHANGE, COUNT}), static_cast<int>(flag), 1));
      if (sender.front().kind != AWAIT && thread > 1) sender.back().needs = 1;
      Script& receiver = test.threads[thread];
      receiver.push_back(make(one_of({AWAIT, AWAIT, LOAD, POLL, ADD}), static_cast<int>(flag), 1));
    }
    Script& last = test.threads.back();
    maybe_fence(last);
    last.push_back(make(one_of({READ, WRITE, FREE, LOAD}), data, 3));
    for (Instruction& instruction : std::span(last).subspan(1))
      instruction.needs = last.front().kind == AWAIT ? ALWAYS : 1;
    return test;
  }

  /// Two updates lead to one state in either order, and only one order keeps the data safe.
  Test crossed() {
    constexpr int data = PLACES - 1;
    const auto add = [&](int place, int value, Order order) {
      Instruction made = make(ADD, place, value);
      made.order = order;
      return made;
    };
    const bool frees = one_in(2);
    Instruction last = make(frees ? FREE : READ, data, 0);
    last.needs = 1;
    Test test{{{make(frees ? LOAD : WRITE, data, 2), add(0, 4, RELEASE), add(1, 1, RELAXED)},
               {add(0, 4, ACQUIRE), add(1, 4, RELAXED), last}}};
    // An atomic that nobody contends for is checked as a plain variable is.
    if (frees && !one_in(4)) test.threads[1].insert(test.threads[1].begin(), make(STORE, data, 1));
    return test;
  }

  Test locked() {
    constexpr int lock = PLACES - 1;
    Test test{std::vector<Script>(2 + below(2))};
    const bool spins = !one_in(3);
    const bool is_plain = one_in(2);
    for (Script& script : test.threads) {
      if (one_in(2)) script.push_back(any_access(below(2)));
      for (int rounds = test.threads.size() == 2 && is_plain ? 1 + below(3) : 1; rounds > 0;
           --rounds) {
        script.push_back(make(spins ? SPIN_LOCK : LOCK, lock, 1));
        if (!one_in(8) && script.back().order != SEQ_CST) script.back().order = ACQUIRE;
        script.push_back(is_plain ? make(one_of({READ, WRITE}), 2, 1 + below(3))
                                  : any_access(below(2)));
        script.push_back(make(spins ? STORE : UNLOCK, lock, 0));
        if (!one_in(8) && script.back().order != SEQ_CST) script.back().order = RELEASE;
      }
    }
    return test;
  }

  /// A history long enough to be summarised.
  Test toggled() {
    Test test{std::vector<Script>(2)};
    const int peak = below(8);
    for (int store = 0; store < 8; ++store)
      test.threads[0].push_back(make(STORE, 0, store == peak ? 2 : (store + 1) % 2));
    test.threads[0].insert(test.threads[0].begin() + below(9), make(STORE, 1, 1));
    test.threads[1] = {make(LOAD, 1, 0),
                       make(one_of({LOAD, LOAD, EXCHANGE, COMPARE_EXCHANGE}), 0, 1),
                       make(LOAD, below(2), 0)};
    return test;
  }

  std::mt19937_64 random_;
  int strength_;
  int fences_;
};

} // namespace

Test generate(std::uint64_t seed) { return Generator(seed).test(); }

std::vector<Test> smaller_than(const Test& test) {
  std::vector<Test> smaller;
  for (std::size_t thread = 0; thread < test.threads.size(); ++thread) {
    for (int index = 0; index < std::ssize(test.threads[thread]); ++index) {
      const Kind kind = test.threads[thread][index].kind;
      if (kind == LOCK || kind == UNLOCK) continue;
      Script& script = smaller.emplace_back(test).threads[thread];
      script.erase(script.begin() + index);
    }
  }
  return smaller;
}

} // namespace ctlpool::litmus
