#pragma once

#include <functional>
#include <memory>
#include <set>

#include "actors/protocol/actor.hpp"
#include "actors/protocol/member_messages.hpp"
#include "net/credentials.hpp"

namespace troupe::actors::membership {

struct steward_settings {
  address registry;
  /// Less the certificate.
  node_report report;
  std::shared_ptr<net::credentials> credentials;
  /// These put it on disk later, without blocking.
  std::function<void(std::string certificate)> keep_certificate;
  std::function<void(std::set<std::string> ids)> keep_revoked;
};

/// Each node's tie to the registry: it reports, and takes renewed certificates and revocations.
class steward : public actor {
public:
  static constexpr std::chrono::seconds interval{60};
  /// From this long before its certificate's end, a node that cannot renew says so, once a day.
  static constexpr std::chrono::seconds warning_time = net::certificate_lifetime / 2;

  explicit steward(steward_settings settings) : settings_(std::move(settings)) {}
  void wake() override;

private:
  void start() override { wake(); }
  bool receive(const message& content) override;
  void on_news(const pool_news& news);
  void report();

  steward_settings settings_;
  time_point next_report_;
  time_point next_warning_;
};

}  // namespace troupe::actors::membership
