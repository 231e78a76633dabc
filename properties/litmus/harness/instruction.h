// What a litmus test is made of. The test's harness runs these, and the axioms judge them.
#pragma once

enum Kind {
  END,
  LOAD,
  STORE,
  ADD,   // gives the old value
  COUNT, // adds, and gives nothing
  EXCHANGE,
  COMPARE_EXCHANGE, // from `expected` to `value`
  FENCE,
  READ, // this and the next are plain
  WRITE,
  FREE,      // the last place, which is on the heap
  AWAIT,     // loads until it gets `value`
  SPIN_LOCK, // exchanges 1 in until it gets 0
  POLL,      // loads up to ROUNDS times, and gives whether it got `value`
  POLL_TWO,  // the same, but each round also loads the next place
  LOCK,
  UNLOCK,
};

enum Order { RELAXED, ACQUIRE, RELEASE, ACQ_REL, SEQ_CST };

enum {
  PLACES = 4,
  ROUNDS = 3,
  MOST_THREADS = 5,
  MOST_RESULTS = 28,
  OUTCOME_SIZE = MOST_RESULTS + PLACES,
  RESULT_MODULUS = 15, // a result is recorded as 1 plus its remainder
  ALWAYS = -1,
};

struct Instruction {
  enum Kind kind;
  enum Order order;
  enum Order failure_order;
  int place;
  int value;
  int expected;
  int needs;  // it is skipped unless the thread's latest result is this, or this is ALWAYS
  int result; // its place in the outcome, if it gives one
};
