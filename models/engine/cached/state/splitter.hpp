#pragma once

#include <cstdint>
#include <vector>

#include "engine/cached/state/place_names.hpp"
#include "engine/cached/state/split.hpp"
#include "engine/cached/state/summaries.hpp"

namespace ctlpool::engine::cached {

/// Takes the present state apart. The parts depend on no address and no slot.
class Splitter {
public:
  Splitter(Machine& machine, Summaries& summaries) : machine_(machine), summaries_(summaries) {}

  /// False if the state has something that ties its threads together, such as a stale store.
  [[nodiscard]] bool may_split() const;
  /// False if the state has to stay whole. It settles the summaries. `lineup` has the slots of the
  /// threads.
  bool split(Split& into, std::span<const std::uint8_t> lineup);

  /// Of a node with that summary, now or earlier on this schedule. A walk stops at a thread.
  [[nodiscard]] std::span<Node* const> targets_of(const Node& node,
                                                  const Node::Summary& summary) const {
    if (machine_.threads.has_node(node)) return {};
    return summaries_.edges().subspan(summary.first_edge, summary.edge_count);
  }

  // ---- These are about the last split

  [[nodiscard]] Outline outline_of(const Split& split, int slot) const;
  /// 0 unless the node is shared.
  [[nodiscard]] SharedNumber number_of(const Node& node) const {
    return static_cast<SharedNumber>(
        names().number_of(node) > fixed_count_ ? names().number_of(node) - fixed_count_ : 0);
  }

private:
  /// A node that no root leads to.
  struct Loose {
    Node* node;
    ThreadSet holders{};
    bool is_adrift = false; // a block that no thread leads to, or one that such a block leads to
    bool is_inner = false;  // another shared one points to it
    bool is_subject = false;
    std::uint32_t own_number = 0;
    Word rank = 0;
    Signature signature{};

    [[nodiscard]] bool is_shared() const { return is_adrift || holders.has_several(); }
  };

  [[nodiscard]] PlaceNames names() const { return {machine_, epoch_}; }
  [[nodiscard]] std::span<Node* const> targets_of(const Node& node) const {
    return targets_of(node, node.summary);
  }
  [[nodiscard]] Word content_of(const Node& node) const;
  [[nodiscard]] Loose* find_loose(const Node& node);

  Word add_shared(Split& split, Node& node);
  void walk_shared(Split& split);
  void add_roots(Split& split);
  bool mark(Node& node, ThreadSet holder);
  void spread(std::span<Node* const> from, ThreadSet holder);
  void find_holders();
  void add_own(Split::Own& own, int slot);
  void add_subjects_of(Split::Own& own, int slot);
  [[nodiscard]] ThreadSet holders_of_subjects();
  void rank_loose_blocks(const Split& split, std::span<const std::uint8_t> lineup);
  [[nodiscard]] bool are_twins(std::span<Loose* const> alike) const;
  bool add_loose_blocks(Split& split, bool inner_ones);
  void add_shared_subjects(Split& split);
  bool add_unjoined_groups();
  [[nodiscard]] Outline::Place place_of(const Split::Own& own, Address address) const;

  Machine& machine_;
  Summaries& summaries_;
  Hasher hasher_;
  Word epoch_ = 0;
  Word first_record_ = 0;
  Word fixed_count_ = 0;
  std::size_t walked_ = 0;
  std::uint32_t unfound_blocks_ = 0;
  bool has_shared_loose_ones_ = false;
  std::vector<Loose> loose_;
  std::vector<Node*> stack_;
  std::vector<Loose*> ranking_;
  std::array<std::vector<const Node*>, max_threads> linked_; // the nodes of each thread's links
};

} // namespace ctlpool::engine::cached
