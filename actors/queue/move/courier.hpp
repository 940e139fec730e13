#pragma once

#include "actors/protocol/link_messages.hpp"
#include "actors/protocol/server_messages.hpp"
#include "actors/queue/file_lane.hpp"
#include "actors/queue/job/job.hpp"
#include "actors/queue/queue_settings.hpp"

namespace troupe::actors::queue {

struct logs_written;

/// `rows` are frozen jobs that share one cluster record.
job_parcel pack_parcel(const std::vector<job_ptr>& rows, std::uint64_t number, std::uint64_t settled_below,
                       const queue_settings& settings);

/// Offers one parcel until the target has given its verdict, which it takes to the server. Meanwhile it reads
/// the spooled files for the target.
class courier : public actor {
public:
  static constexpr std::chrono::seconds first_pause{1};
  static constexpr std::chrono::seconds longest_pause{30};

  /// It first waits for the `log_writer`, so that the jobs' events keep their order and travel with the
  /// spool.
  courier(shared_services services, std::string target, job_parcel content, std::optional<address> log_writer)
      : services_(std::move(services)),
        target_(std::move(target)),
        parcel_(std::move(content)),
        log_writer_(std::move(log_writer)) {}

  void wake() override;

private:
  /// From the store's thread.
  struct journal_fetched {
    std::vector<std::string> records;
    std::string error;
  };

  void start() override;
  void on_journal(journal_fetched& fetched);
  void await_logs();
  bool receive(const message& content) override;
  void on_logs_written(const logs_written&);
  void on_peer_up(const peer_up&);
  void on_verdict(const parcel_verdict& verdict);
  void on_pull(const pull_spool& wanted);
  void on_lane(lane_reply& mail);

  shared_services services_;
  std::string target_;
  job_parcel parcel_;
  std::optional<address> log_writer_;
  bool is_offering_ = false;
  duration pause_ = first_pause;
  file_lane files_;
  address puller_;
};

}  // namespace troupe::actors::queue
