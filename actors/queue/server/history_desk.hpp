#pragma once

#include "actors/queue/server/desk.hpp"

namespace troupe::actors::queue {

/// Keeps history within HISTORY_MAX_DAYS and HISTORY_MAX_BYTES. The store's thread finds what is to go.
class history_desk : public desk {
public:
  static constexpr std::chrono::seconds interval{60};

  using desk::desk;
  void wake() override;

private:
  struct trimming_failed {
    std::string cause;
  };

  bool receive(const message& content) override;
  void look();
  void on_trimming(history_trimming& trimmed);
  void on_failed(const trimming_failed& failed);

  time_point next_look_;
  bool looking_ = false;
};

}  // namespace troupe::actors::queue
