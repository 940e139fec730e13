#pragma once

#include "actors/queue/server/desk.hpp"

namespace troupe::actors::queue {

/// Passes the events that owners want to hear of to the `mailer`, once they are on disk.
class mail_desk : public desk {
public:
  using desk::desk;

  void on_change(const transition& change);
  /// For a server that stops: says whether the mailer has sent what it can.
  bool wind_down();

private:
  bool receive(const message& content) override;

  std::optional<address> mailer_;
  bool is_stopping_ = false;
  bool has_stopped_ = false;
};

}  // namespace troupe::actors::queue
