#pragma once

#include "actors/queue/server/desk.hpp"

namespace troupe::actors::queue {

/// Passes the events that owners want to hear of to the `mailer`, once they are on disk.
class mail_desk : public desk {
public:
  using desk::desk;

  void on_change(const transition& change);

private:
  bool receive(const message&) override { return false; }

  std::optional<address> mailer_;
};

}  // namespace troupe::actors::queue
