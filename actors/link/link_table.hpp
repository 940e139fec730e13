#pragma once

#include <deque>
#include <map>
#include <optional>
#include <unordered_map>
#include <variant>

#include "actors/link/channel.hpp"
#include "actors/link/link_settings.hpp"
#include "actors/link/paced_backlog.hpp"
#include "actors/link/sparing_log.hpp"

namespace troupe::actors::link {

using namespace std::chrono_literals;

inline constexpr duration heartbeat_interval = 10s;
/// A link on which nothing has come for this long is dead.
inline constexpr duration silence_limit = 30s;
/// Generous, since a whole pool shakes hands at once when its manager returns.
inline constexpr duration handshake_limit = 30s;
/// A link ends when this much waits for its peer, beside its `paced_backlog`.
inline constexpr std::size_t most_backlog_bytes = 2 * most_frame_bytes;

/// Whom a dial must find.
struct dial_order {
  /// The router's name for what it seeks.
  std::string destination;
  /// Empty for any node with the roles.
  std::string node;
  /// It must have each.
  role_set roles;
  link_path path;
  /// For the other end to pick up, and for the whole handshake.
  duration answer_within = 10s;
  duration link_within = handshake_limit;
};

/// What the table has to tell.
struct dial_answered {
  std::string destination;
  std::string node;
};
struct dial_failed {
  std::string destination;
  connection_id connection = 0;
  /// Empty if nothing is wrong: the pair has another link.
  std::string cause;
  /// The right node was there.
  bool reached = false;
};
struct link_made {
  node_card card;
  role_set roles;
};
struct link_lost {
  std::string node;
};
using table_event = std::variant<dial_answered, dial_failed, link_made, link_lost, arrival>;

/// A node's connections, from the handshake to their end. Of those with one peer, at most one is the link.
class link_table {
public:
  link_table(context& world, const link_settings& settings, sparing_log& complain);

  void dial(streams& carrier, connection_id connection, dial_order order);
  void accept(streams& carrier, connection_id connection, std::string origin);
  void received(connection_id connection, std::string_view bytes);
  void closed(connection_id connection, const std::string& cause);
  /// Sends heartbeats and enforces deadlines.
  void wake();

  /// Adds to the batch of a link that is up.
  void send(const std::string& node, const std::string& receiver, const envelope& mail);
  bool has_batches() const { return !batched_.empty(); }
  void flush();

  /// No call above calls back; what came of it waits here.
  std::optional<table_event> next_event();

  struct peer {
    node_card card;
    role_set roles;
    link_path path;
  };
  /// Null unless the link is up.
  const peer* find(const std::string& node) const;
  std::vector<node_card> cards() const;

private:
  enum class phase : std::uint8_t { handshake, greeting, up, closing, dropped };

  struct session {
    channel wire;
    /// Empty at the end that answered.
    std::optional<dial_order> order;
    std::string origin;
    phase state = phase::handshake;
    peer other;
    /// The other end's, and the number that both ends know this link by.
    std::uint64_t incarnation = 0;
    std::uint64_t number = 0;
    time_point opened;
    std::optional<time_point> heard;
    time_point spoke;
    /// Null until a backlog has built up, since most of a large pool's links never have one.
    std::unique_ptr<paced_backlog> paced;
  };

  void open(streams& carrier, connection_id connection, std::optional<dial_order> order, std::string origin);
  bool drop_oldest_stranger();
  void identify(session& link, const net::member& certified);
  void handle(session& link, const frame& next);
  void greet(session& link, const hello& greeting);
  void say_hello(session& link, std::uint64_t number);
  void bring_up(session& link);
  void check_revocation(session& link);
  void write_out(session& link);
  bool chooses(const session& link) const { return settings_.self.id < link.other.card.id; }

  void check(session& link);
  void check_by(time_point when);

  /// Both report the end. The first tells the peer why, and keeps the session until the peer has hung up.
  void refuse(session& link, const std::string& cause);
  void drop(session& link, const std::string& cause);
  void report_end(session& link, const std::string& cause);

  context& world_;
  const link_settings& settings_;
  sparing_log& complain_;
  const std::uint64_t incarnation_;

  std::map<connection_id, session> sessions_;
  std::unordered_map<std::string, session*> links_;
  /// The number of the last link lost with each node that chooses.
  std::unordered_map<std::string, std::uint64_t> lost_;
  std::vector<connection_id> batched_;
  /// Closed, and to be erased when no call holds them.
  std::vector<connection_id> dropped_;
  std::deque<table_event> events_;
  time_point next_check_ = time_point::max();
};

}  // namespace troupe::actors::link
