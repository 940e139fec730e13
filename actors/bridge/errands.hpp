#pragma once

#include <deque>
#include <map>
#include <memory>

#include "actors/bridge/back_end.hpp"
#include "actors/bridge/bridge_settings.hpp"
#include "runtime/process/host.hpp"

namespace troupe::actors::bridge {

/// Has each `remote_call` made by a process of the owner's. That runs under a keeper, and so ends with the
/// node.
class errands : public actor {
public:
  static constexpr const char* name = "bridge-errands";
  /// More wait. A user can name any number of remote systems, and each call takes a descriptor of the node's.
  static constexpr std::size_t most_calls_of_an_owner = 30;

  errands(std::shared_ptr<const bridge_settings> settings, process::host& host)
      : settings_(std::move(settings)), host_(host) {}

private:
  struct errand {
    address waiting;
    std::string owner;
    std::unique_ptr<process::keeper> keeper;
    std::string output = {};
    std::string error = {};
  };
  struct owner_calls {
    std::size_t running = 0;
    std::deque<std::pair<address, remote_call>> waiting;
  };
  struct keeper_news {
    std::uint64_t errand = 0;
    process::keeper_event event;
  };

  bool receive(const message& content) override;
  void on_call(remote_call& call);
  void start_what_fits(owner_calls& calls);
  void start_call(const address& waiting, const remote_call& call);
  void on_news(const keeper_news& news);

  std::shared_ptr<const bridge_settings> settings_;
  process::host& host_;
  std::map<std::uint64_t, errand> running_;
  std::map<std::string, owner_calls> owners_;
};

}  // namespace troupe::actors::bridge
