#pragma once

#include <deque>
#include <set>
#include <string>
#include <tuple>

#include "actors/protocol/message.hpp"

namespace troupe::actors::link {

/// The part of a link's backlog that its senders' credit windows bound: the numbered messages of claims, and
/// the data of circuits. It grows with their number, and so says nothing of whether the peer reads.
class paced_backlog {
public:
  /// What joins a shorter backlog is not noted, so a link that keeps up pays nothing.
  static constexpr std::size_t least_noted = std::size_t{64} << 10;

  /// Forgets what has left the node, given how many bytes have not.
  void settle(std::size_t backlog);

  /// Whether a numbered message still waits. Its repeats would only slow a slow link further.
  bool holds(const std::string& receiver, const envelope& mail) const;

  /// Call it for every message that joins the backlog, with the bytes of both.
  void add(const std::string& receiver, const envelope& mail, std::size_t bytes, std::size_t backlog);

  std::size_t bytes() const { return bytes_; }

private:
  /// Its number, sender and receiver.
  using message_name = std::tuple<std::uint64_t, std::string, std::string>;
  struct entry {
    message_name name;
    std::size_t bytes = 0;
    /// What `added_` was just after it.
    std::uint64_t end = 0;
  };

  std::deque<entry> waiting_;
  std::set<message_name> numbered_;
  std::size_t bytes_ = 0;
  std::uint64_t added_ = 0;
};

}  // namespace troupe::actors::link
