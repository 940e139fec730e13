#pragma once

#include <deque>
#include <map>
#include <set>

#include "actors/link/circuits.hpp"
#include "actors/link/contact_book.hpp"
#include "actors/link/link_table.hpp"
#include "actors/link/outbound.hpp"

namespace troupe::actors::link {

/// How long, and how many, messages wait for one link. Beyond that the oldest are lost.
inline constexpr duration waiting_limit = 30s;
inline constexpr std::size_t most_waiting = 10'000;

/// How often a link that took a detour tries the route within its network again.
inline constexpr duration detour_retry = 60s;

/// Gets each message onto the right link: resolves aliases, finds contacts, chooses routes, dials and
/// retries.
///
/// A *station* is a node that is known by its address, and not by its id: a manager, collector or broker.
class router {
public:
  struct parts {
    context& world;
    const link_settings& settings;
    sparing_log& complain;
    sockets& network;
    circuits& relayed;
    link_table& table;
    contact_book& book;
  };

  /// Starts to dial the stations that the node keeps a link to.
  explicit router(const parts& own);

  void forward(outbound parcel) { forward(std::move(parcel), own_.world.now() + waiting_limit); }
  void wake();

  /// The id that an alias or a station's address stands for now, or else `name` itself.
  const std::string& resolve(const std::string& name) const;

  void on_answered(const dial_answered& dial);
  void on_failed(const dial_failed& dial);
  void on_linked(const std::string& node);
  void on_lost(const std::string& node);
  void on_found(const node_found& answer);
  void on_dial_back(const dial_back& order);
  void on_refused(const std::string& broker, const dial_back_refused& answer);
  /// Something has changed that every search may have been waiting for.
  void retry_all();

private:
  struct station {
    /// It must have each.
    role_set roles;
    /// Otherwise it is another node's broker, and dialled only when needed.
    bool kept = false;
    /// Whom the last dial found there.
    std::string node;
  };

  struct waiting {
    outbound parcel;
    time_point expires;
  };

  enum class step : std::uint8_t { resting, asking_directory, dialling, awaiting_call };

  /// For a destination without a link: a station's address, a node's id, or the negotiator's alias.
  struct search {
    std::deque<waiting> queue;
    time_point wanted_until;
    step doing = step::resting;
    /// When the step is over. A dial has its own deadlines.
    time_point due;
    duration pause{};
    node_card card;
    link_path path;
    connection_id connection = 0;
  };

  void forward(outbound parcel, time_point expires);
  bool is_linked(const std::string& node) const;
  std::string destination_for(const std::string& node) const;
  void seek(const std::string& destination, time_point until);
  void release(const std::string& destination);

  bool took_detour(const link_table::peer& linked) const;
  void retry_detours();
  void advance(const std::string& destination, search& seeking);
  void approach(const std::string& destination, search& seeking, const node_card* card);
  void follow(const std::string& destination, search& seeking);
  bool has_detour(const search& seeking) const;
  void dial(search& seeking, dial_order order);
  void call_through_broker(const std::string& destination, search& seeking);
  void fail(const std::string& destination, search& seeking, const std::string& cause);
  void wait(search& seeking, step doing, duration time);

  parts own_;
  /// By address.
  std::map<std::string, station> stations_;
  std::string negotiator_;
  std::map<std::string, search> searches_;
  time_point next_due_ = time_point::max();
  /// The linked nodes that this one sought, and will seek again if the link breaks.
  std::set<std::string> sought_;
  /// Those of them whose link took a detour, and when the proper route is next tried.
  std::map<std::string, time_point> detours_;
};

}  // namespace troupe::actors::link
