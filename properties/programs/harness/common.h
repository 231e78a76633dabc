// What the threads of a generated program share, and its main thread. All the programs of a build
// use these same variables, so none pays for another's.

enum { CELLS = 3, MOST_THREADS = 3 };

typedef struct Cell {
  Mutex mutex;
  int atomic;
  int plain;
  struct Cell* link;
} Cell;

typedef struct {
  Cell cells[CELLS];
  Condition conditions[CELLS];
  Cell* shelf;
} Shared;

/// A thread's argument. It also stands for the thread in the final state.
typedef struct {
  Shared* shared;
  Cell* block;
} Ticket;

typedef struct {
  BODY((*before));
  BODY((*threads[MOST_THREADS + 1])); // up to a null
  BODY((*meanwhile));
  BODY((*after));
  unsigned observed;
} Program;

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)
#define EXCHANGE(place, value) __atomic_exchange_n(&(place), value, __ATOMIC_SEQ_CST)
#define COMPARE_EXCHANGE(place, old, value) __sync_val_compare_and_swap(&(place), old, value)
#define ADD(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_SEQ_CST)

/// Leaves nothing in the ticket that would keep two states apart, or a block from leaking.
static __attribute__((noinline)) Cell* take_block(Ticket* ticket) {
  Cell* const block = ticket->block;
  ticket->block = 0;
  return block;
}

static void run(const Program* program, Shared* shared) {
  Ticket* tickets[1 + MOST_THREADS] = {0};
  int count = 0;
  while (program->threads[count]) ++count;
  for (int index = 0; index <= count; ++index) {
    tickets[index] = (Ticket*)new_ticket(sizeof(Ticket));
    tickets[index]->shared = shared;
    ctlpool_oracle_name(index, tickets[index]);
  }
  program->before(tickets[0]);
  for (int index = 1; index <= count; ++index) tickets[index]->block = tickets[0]->block;
  Thread* const threads = start_all(count, program->threads, (void**)tickets + 1);
  if (program->meanwhile) program->meanwhile(tickets[0]);
  join_all(count, threads);
  program->after(tickets[0]);
  for (int index = 0; index <= count; ++index) drop_ticket(tickets[index]);

  for (int bit = 0; bit < 2 * CELLS; ++bit) {
    Cell* const cell = &shared->cells[bit / 2];
    if (program->observed >> bit & 1)
      ctlpool_oracle_record(1 + MOST_THREADS + bit, bit % 2 ? cell->plain : LOAD(cell->atomic));
  }
}
