#pragma once

#include <span>
#include <vector>

#include "engine/cached/machine/machine.hpp"

namespace ctlpool::engine::cached {

/// Keeps a summary of each block and thread: a hash of its contents, and the nodes that it points
/// to. Only those that have changed are summarised again.
class Summaries {
public:
  explicit Summaries(Machine& machine) : machine_(machine) {}

  /// Brings them up to date. Only a settled state may be returned to, unless no later one is
  /// fingerprinted.
  void settle();

  /// The edges of all nodes. At least `edge_padding` more may be read past the end.
  [[nodiscard]] std::span<Node* const> edges() const { return {edges_.data(), edge_count_}; }
  static constexpr std::size_t edge_padding = 4;
  [[nodiscard]] std::span<Node* const> edges_of(const Node& node) const {
    return edges().subspan(node.summary.first_edge, node.summary.edge_count);
  }

private:
  class Builder;

  void add_words(Builder& builder, const Block& block, std::uint32_t first, std::uint32_t end);
  std::span<const Node::Summary> summarise_chunks(const Block& block);
  void summarise(Block& block);
  void summarise(int slot);

  Machine& machine_;
  std::vector<Node*> edges_ = std::vector<Node*>(64); // of every summary along the current schedule
  std::size_t edge_count_ = 0;
};

} // namespace ctlpool::engine::cached
