#include "properties/programs/interpreter.hpp"

#include <algorithm>
#include <cstring>
#include <random>
#include <ranges>
#include <string_view>
#include <utility>

#include "properties/programs/semantics.hpp"

namespace ctlpool::oracle {
namespace {

constexpr std::size_t most_states = 2000;

/// Numbers the states in the order in which they are first seen.
class StateNumbers {
public:
  StateNumbers() { states_.reserve(most_states); }

  std::size_t number_of(const State& state) {
    const std::string_view bytes(reinterpret_cast<const char*>(&state), sizeof state);
    for (std::size_t hash = std::hash<std::string_view>()(bytes);; ++hash) {
      std::uint16_t& slot = slots_[hash % slots_.size()];
      if (slot == 0) {
        if (states_.size() == most_states) throw Unfit();
        states_.push_back(state);
        slot = static_cast<std::uint16_t>(states_.size());
      }
      if (std::memcmp(&states_[slot - 1], &state, sizeof state) == 0) return slot - 1;
    }
  }

  [[nodiscard]] std::size_t size() const { return states_.size(); }
  const State& operator[](std::size_t number) const { return states_[number]; }

private:
  std::vector<State> states_;
  std::array<std::uint16_t, 8192> slots_{}; // 1 plus a state's number
};

struct Edge {
  std::size_t from;
  std::optional<std::size_t> to; // none if the run halts
  bool is_progress;              // as opposed to what need never happen, such as a spurious wake-up
  bool is_faulty;
};

struct Node {
  std::size_t first_edge = 0;
  std::size_t edge_count = 0;
  bool is_faulty = false;
  bool can_stop = false; // by an end or a halt, through progress alone
};

class Search {
public:
  Search(const Program& program, Route route) : program_(program), semantics_(program, route) {}

  Verdict run() {
    states_.number_of(semantics_.first_state());
    while (nodes_.size() < states_.size()) nodes_.push_back(visit(nodes_.size()));
    find_livelocks();
    verdict_.states = states_.size();
    if (!verdict_.faults.empty()) verdict_.share_of_faulty_runs = sample_runs();
    return verdict_;
  }

private:
  void blame(Node& node, Fault fault) {
    node.is_faulty = true;
    verdict_.faults.insert(fault);
  }

  Node visit(std::size_t number) {
    const State& state = states_[number];
    Node node{.first_edge = edges_.size()};
    if (Semantics::has_ended(state)) {
      node.can_stop = true;
      verdict_.final_states.insert(semantics_.final_state(state));
      if (semantics_.leaks(state)) blame(node, Fault::leak);
      return node;
    }
    moves_.clear();
    semantics_.add_moves(state, moves_);
    bool makes_progress = false;
    for (const Move& move : moves_) {
      const bool is_progress =
          move.cause == Move::Cause::thread ||
          (move.cause == Move::Cause::time_out && program_.time_outs_are_progress);
      makes_progress |= is_progress;
      node.can_stop |= move.halts;
      if (move.fault) verdict_.faults.insert(*move.fault);
      edges_.push_back({number,
                        move.halts ? std::nullopt : std::optional(states_.number_of(move.after)),
                        is_progress, move.fault.has_value()});
    }
    node.edge_count = moves_.size();
    if (!makes_progress) {
      node.can_stop = true;
      blame(node, Fault::deadlock);
    }
    return node;
  }

  void find_livelocks() {
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (const Edge& edge : edges_ | std::views::reverse) {
        if (edge.is_progress && edge.to && nodes_[*edge.to].can_stop)
          has_grown |= !std::exchange(nodes_[edge.from].can_stop, true);
      }
    }
    for (Node& node : nodes_) {
      if (!node.can_stop) blame(node, Fault::livelock);
    }
  }

  [[nodiscard]] double sample_runs() const {
    constexpr int runs = 32;
    std::minstd_rand random; // NOLINT(cert-*): the same program always gets the same figure
    const auto meets_fault = [&] {
      const Node* node = nodes_.data();
      while (!node->is_faulty && node->edge_count > 0) {
        const Edge& edge = edges_[node->first_edge + random() % node->edge_count];
        if (edge.is_faulty || !edge.to) return true;
        node = &nodes_[*edge.to];
      }
      return node->is_faulty;
    };
    int faulty = 0;
    for (int run = 0; run < runs; ++run) faulty += meets_fault() ? 1 : 0;
    return static_cast<double>(faulty) / runs;
  }

  const Program& program_;
  Semantics semantics_;
  StateNumbers states_;
  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
  std::vector<Move> moves_;
  Verdict verdict_;
};

} // namespace

std::optional<Verdict> interpret(const Program& program, Route route) try {
  return Search(program, route).run();
} catch (const Unfit&) {
  return std::nullopt;
}

} // namespace ctlpool::oracle
