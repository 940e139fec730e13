#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "actors/gateway/forwarding/errands.hpp"
#include "actors/protocol/link_messages.hpp"

namespace troupe::actors::gateway {

/// The part of the gateway's actor that knows the pool's queue servers.
///
/// It asks the manager each time, so that a server is known from its first job on. While the manager is away,
/// the last answer serves.
class server_directory {
public:
  static constexpr std::chrono::seconds first_patience{10};
  static constexpr std::chrono::seconds usual_patience{5};
  static constexpr std::chrono::minutes refresh_interval{1};

  /// If `is_needed`, it also asks unbidden, to have an answer for when it is away.
  server_directory(context& world, bool is_needed)
      : world_(world), is_needed_(is_needed), ticket_(world.random() >> 1) {}

  bool receive(const envelope& mail);
  void on_peer_up(const peer_up& peer);
  void on_peer_down(const peer_down& peer);
  void wake();

private:
  void on_find(find_servers& wanted);
  void ask_manager();
  void answer_if_complete();
  void answer_all();

  context& world_;
  bool is_needed_;
  std::uint64_t ticket_;
  /// Set while a question is with the manager.
  std::optional<time_point> due_;
  std::optional<time_point> next_refresh_;
  std::optional<server_list> listed_;
  std::optional<std::set<std::string>> reporting_;

  std::vector<answer_slot> waiting_;
  std::optional<std::vector<pool_server>> known_;
  std::string manager_;
  bool manager_is_away_ = false;
};

}  // namespace troupe::actors::gateway
