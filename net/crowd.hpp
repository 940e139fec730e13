#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>

namespace troupe::net {

/// Who answers for a connection: a user, or until one is known, an address.
struct party {
  bool is_stranger = true;
  std::string name;

  friend auto operator<=>(const party&, const party&) = default;
};

struct crowd_limits {
  /// Of large requests and answers that are in memory at one time.
  std::uint64_t bytes_of_a_user = std::uint64_t{1} << 30;
  std::uint64_t bytes_of_strangers = std::uint64_t{64} << 20;
  /// Of one party, on average.
  std::int64_t requests_a_second = 20'000;
};

/// What each party takes of a listener, so that none can keep the others out. Strangers mostly count as one,
/// since addresses are cheap.
class crowd {
public:
  /// Later ones are higher.
  using ticket = std::uint64_t;
  using time_point = std::chrono::steady_clock::time_point;

  /// So much comes with every connection.
  static constexpr std::uint64_t uncounted_bytes = 64 << 10;
  /// A party that has rested may send this long's requests at once.
  static constexpr std::chrono::seconds burst{10};

  explicit crowd(const crowd_limits& limits) : limits_(limits) {}

  ticket enter(const party& who);
  void leave(ticket connection);
  void reassign(ticket connection, const party& who);
  const party& party_of(ticket connection) const { return seats_.at(connection).holder->first; }

  /// The connections of the party that must give one up. Somebody must be there.
  const std::set<ticket>& largest() const;

  /// Notes what the connection now has in memory, and says whether its party is within its limit.
  bool hold(ticket connection, std::uint64_t bytes);

  /// Counts a request, or says that it comes too soon.
  bool take_request(ticket connection, time_point now);

private:
  struct holdings {
    std::set<ticket> connections;
    std::uint64_t bytes = 0;
  };
  struct seat {
    std::map<party, holdings>::iterator holder;
    std::uint64_t bytes = 0;
  };

  void seat_at(ticket connection, const party& who);

  crowd_limits limits_;
  std::map<party, holdings> parties_;
  std::unordered_map<ticket, seat> seats_;
  ticket last_ticket_ = 0;
  std::uint64_t strangers_bytes_ = 0;
  /// When each party's requests so far would end at the highest rate. It outlasts their connections.
  std::map<party, time_point> paid_until_;
  time_point next_sweep_;
};

}  // namespace troupe::net
