#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/cached/base/hasher.hpp"
#include "engine/cached/base/node.hpp"
#include "engine/cached/base/thread_set.hpp"
#include "engine/cached/base/touches.hpp"
#include "engine/cached/state/subject_order.hpp"

namespace ctlpool::engine::cached {

/// What orders loose blocks that look alike: the parts of the threads that point to one.
struct Signature {
  /// Adds a thread's part to the signature of each block that it links to. `signature_of(link)` may
  /// be null. The threads must come in the order of their positions.
  template <class Links, class SignatureOf>
  static void sign(std::uint32_t position, Word body, Word face, const Links& links,
                   SignatureOf signature_of) {
    for (std::size_t link = 0; link < links.size(); ++link) {
      Signature* const signature = signature_of(links[link]);
      if (signature == nullptr) continue;
      signature->parts += Hasher::term(body, face, link);
      if (signature->first_link == 0) signature->first_link = Word{position + 1} << 32U | link;
    }
  }
  auto operator<=>(const Signature&) const = default;

  Word parts = 0;
  Word first_link = 0;
};

/// Loose blocks that look alike, and that neither point to anything nor have a note. Swapping two
/// leaves the shared part as it is. Their numbers follow each other.
struct Twins {
  static constexpr std::size_t most = 8;
  SharedNumber first = 0;
  std::uint32_t count = 0;
};

/// A state as a shared part, and a part for each thread.
///
/// A block is a thread's own if no root and no other thread leads to it. The roots are the fixed
/// blocks, the globals, the first thread and what it points to. All other blocks are shared: those
/// that a root leads to are *rooted*, and the rest are *loose*. A shared block that points to a
/// thread, as a mutex does to its holder, gives that thread a number and nothing more.
struct Split {
  struct Shared {
    Node* node;
    Node::Summary summary; // as it was then
    ThreadSet holders;     // the threads that lead to a loose one
  };

  struct Subjects {
    SubjectList list{};
    std::size_t count = 0;
  };

  struct Own {
    Word body = 0; // its stack and blocks. A pointer to a shared one counts as an index in `links`
    Word face = 0; // what other threads' steps can see and change: notes, and why it was woken
    std::vector<SharedNumber> links;
    std::vector<Node*> nodes;
    Subjects subjects;
  };

  Word hash = 0;              // of the shared part
  std::vector<Shared> shared; // each at its number less one
  std::size_t rooted = 0;     // the first so many
  Twins twins;
  bool has_ties = false; // other loose blocks are numbered by their signatures too
  Subjects subjects;
  bool has_outcomes = true; // if not, it does not matter which subject is which
  ThreadSet threads;
  std::array<Own, max_threads> owns;
};

/// All that is known of a thread's part without the machine. It holds under any numbering.
struct Outline {
  static constexpr int no_link = -1;
  static constexpr Word unshared = heap_base; // stands for any place in the thread's own part

  /// An offset in the block of a link, or else an address that needs no renaming.
  struct Place {
    int link = no_link;
    Word offset = 0;
  };
  struct Access {
    Place word;
    bool is_written;
  };

  Operation operation{};
  bool is_polling = false; // see SpinRounds
  std::size_t subject_count = 0;
  /// What a step that glances at the thread sees beside its face: its group, and what it waits for.
  std::vector<Place> stance;
  std::vector<Access> trailing;
  Place lock{}; // the mutex that its next step starts by taking
};

} // namespace ctlpool::engine::cached
