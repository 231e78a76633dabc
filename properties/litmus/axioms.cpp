#include "properties/litmus/axioms.hpp"

#include "properties/litmus/relation.hpp"

namespace ctlpool::litmus {

Judgement judge(const Execution& execution) {
  using enum Event::Type;
  const auto size = static_cast<int>(execution.size());
  const auto pairs = [&](auto test) {
    return Relation::where(size,
                           [&](int from, int to) { return test(execution[from], execution[to]); });
  };
  const auto only = [&](auto test) {
    return Relation::identity_on(size, [&](int event) { return test(execution[event]); });
  };
  const Relation same_place = pairs([](const Event& from, const Event& to) {
    return from.type != fence && to.type != fence && from.place == to.place;
  });
  const Relation writes = only([](const Event& event) { return event.type == write; });
  const Relation fences = only([](const Event& event) { return event.type == fence; });
  const Relation atomic = only([](const Event& event) { return !event.is_plain; });
  const Relation sc = only([](const Event& event) { return event.order == SEQ_CST; });
  const Relation releases = only([](const Event& event) { return event.order >= RELEASE; });
  const Relation acquires =
      only([](const Event& event) { return event.order == ACQUIRE || event.order >= ACQ_REL; });

  const Relation sb = pairs([](const Event& from, const Event& to) {
    return &from < &to && to.thread != Event::initial &&
           (from.thread == to.thread || from.thread == Event::initial);
  });
  const Relation rf = pairs([&](const Event& from, const Event& to) {
    return to.type == read && &from == &execution[to.source];
  });
  const Relation rmw = pairs(
      [](const Event& from, const Event& to) { return &from + 1 == &to && to.ends_an_update; });
  const Relation mo = writes * same_place * writes &
                      pairs([](const Event& from, const Event& to) { return from.rank < to.rank; });
  const Relation rb = same_place * writes & pairs([&](const Event& from, const Event& to) {
                        return from.type == read && execution[from.source].rank < to.rank;
                      });
  const Relation eco = (rf | mo | rb).repeated();

  const Relation rs = writes * atomic * (rf * rmw).repeated().optional();
  const Relation sw =
      releases * (fences * sb).optional() * rs * rf * atomic * (sb * fences).optional() * acquires;
  const Relation hb = (sb | sw).repeated();
  if (!(hb * eco.optional()).is_irreflexive() || !(rmw & rb * mo).is_empty()) return {false, false};

  // A plain access orders nothing on any machine, so it does not part two accesses to one place.
  const Relation sb_elsewhere = atomic * (sb - same_place) * atomic;
  const Relation scb = sb | sb_elsewhere * hb * sb_elsewhere | (hb & same_place) | mo | rb;
  const Relation sc_fences = sc * fences;
  const Relation psc = (sc | sc_fences * hb) * scb * (sc | hb * sc_fences) |
                       sc_fences * (hb | hb * eco * hb) * sc_fences;
  if (!psc.repeated().is_irreflexive()) return {false, false};

  const Relation conflicts = same_place & pairs([](const Event& from, const Event& to) {
                               return &from < &to && (from.is_plain || to.is_plain) &&
                                      (from.type == write || to.type == write);
                             });
  const Relation frees = only([](const Event& event) { return event.frees; });
  return {true, !(conflicts - hb).is_empty() || !(frees * conflicts).is_empty()};
}

} // namespace ctlpool::litmus
