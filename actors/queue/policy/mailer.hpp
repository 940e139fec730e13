#pragma once

#include <map>
#include <optional>
#include <set>

#include "actors/protocol/node_messages.hpp"
#include "actors/queue/job/job.hpp"
#include "actors/queue/policy/user_turns.hpp"
#include "actors/queue/queue_settings.hpp"
#include "runtime/process/host.hpp"

namespace troupe::actors::queue {

/// Server → mailer.
struct mail_due {
  job row;
  feed_event event;
};

/// Runs the mail program under a keeper, as the job's owner, a few at a time. Owners take turns. It keeps
/// nothing on disk, so a message is sent at most once.
class mailer : public actor {
public:
  static constexpr std::size_t most_at_once = 4;
  static constexpr std::size_t most_waiting_for_an_owner = 1000;
  static constexpr std::chrono::seconds patience{60};
  /// How long it may put off its answer to `stop_role`.
  static constexpr std::chrono::seconds parting_time{10};

  explicit mailer(shared_services services) : services_(std::move(services)) {}

  void wake() override;

private:
  struct delivery {
    job_id job;
    std::unique_ptr<process::keeper> keeper;
    /// The start of what the program has printed.
    std::string said = {};
  };
  struct keeper_news {
    std::uint64_t number = 0;
    process::keeper_event event;
  };

  bool receive(const message& content) override;
  void on_due(mail_due& due);
  void on_news(const keeper_news& news);
  void on_stop(const stop_role&);
  void start_deliveries();
  void launch(const mail_due& due);
  void log_failure(job_id job, std::string_view cause);

  shared_services services_;
  user_turns<mail_due> waiting_;
  /// The owners whose loss has been logged, until none of their mail waits.
  std::set<std::string> overflowed_;
  std::optional<time_point> stop_by_;
  std::map<std::uint64_t, delivery> deliveries_;
  std::uint64_t launches_ = 0;
};

}  // namespace troupe::actors::queue
