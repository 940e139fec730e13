#include "actors/membership/steward.hpp"

#include <fmt/format.h>

namespace troupe::actors::membership {

void steward::wake() {
  if (now() >= next_report_) report();
  world().wake_at(next_report_);

  const std::chrono::seconds left(settings_.credentials->self().expires - unix_time());
  if (left >= warning_time || now() < next_warning_) return;
  next_warning_ = now() + std::chrono::days(1);
  world().log(fmt::format(
      "WARNING: this node's certificate has {} days left, and only the manager can renew it. Once it has "
      "expired, remove the folder identity in LOCAL_DIR and join with a new invitation",
      std::max<std::int64_t>(0, std::chrono::floor<std::chrono::days>(left).count())));
}

bool steward::receive(const message& content) {
  return dispatch(content, this, &steward::on_news);
}

void steward::report() {
  next_report_ = now() + interval;
  node_report current = settings_.report;
  current.certificate = settings_.credentials->certificate();
  send(settings_.registry, std::move(current));
}

void steward::on_news(const pool_news& news) {
  net::credentials& own = *settings_.credentials;
  std::set<std::string> learned;
  for (const std::string& id : news.revoked) {
    if (own.is_revoked(id)) continue;
    own.revoke(id);
    learned.insert(id);
    world().log(fmt::format("Node {} has been revoked", id));
  }
  if (!learned.empty()) settings_.keep_revoked(std::move(learned));
  if (!news.certificate.empty() && news.certificate != own.certificate()) {
    own.renew(news.certificate);
    settings_.keep_certificate(news.certificate);
  }
  if (news.wants_report) report();
}

}  // namespace troupe::actors::membership
