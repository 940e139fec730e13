#pragma once

#include "actors/queue/claim/submitter.hpp"
#include "actors/queue/file_lane.hpp"
#include "actors/queue/policy/screening.hpp"
#include "actors/queue/queue_settings.hpp"
#include "actors/queue/state/job_queue.hpp"

namespace troupe::actors::queue {

/// Intake → server → `cluster_number` or `refusal`.
struct allocate_cluster {
  std::string owner;
  std::optional<int> reserved;
};

/// All that a submission comes to, prepared so that the server need not visit its rows.
struct whole_submission {
  new_cluster added;
  std::map<submitter_key, std::vector<idle_changes::change>> runnable;
  bool has_logs = false;
  std::vector<std::string> warnings;
};

/// Intake → server. Unless it comes with the whole, the server answers `rows_staged` once it is on disk.
struct stage_rows {
  cluster_part part;
  std::optional<whole_submission> whole = {};
};
struct rows_staged {
  std::size_t next_rows = 0;
};

/// Takes one submission in: checks its ads, has the owner's helper check its files, and builds and stores its
/// rows in bounded batches, while the server goes on with other work. It ends with a `refusal` or the whole
/// cluster.
class intake : public actor {
public:
  /// The server sizes the batches after the first.
  static constexpr std::size_t first_rows = 1000;

  /// `server_ad` is for the site's submit requirements.
  intake(shared_services services, submit_jobs request, classad::ad server_ad)
      : services_(std::move(services)), request_(std::move(request)), server_ad_(std::move(server_ad)) {}

private:
  /// To itself.
  struct check_more {};

  void start() override;
  bool receive(const message& content) override;
  void on_reserved(const cluster_reserved& reserved);
  void on_check_more(const check_more&);
  void on_checked(const lane_reply& mail);
  void on_number(const cluster_number& number);
  void on_staged(const rows_staged& staged);
  void on_refusal(const refusal& refused);
  void add_row(cluster_part& part);
  void note_submit_event(const job& row, cluster_part& part);

  shared_services services_;
  submit_jobs request_;
  classad::ad server_ad_;
  std::optional<screening> screening_;
  file_lane lane_;
  whole_submission built_;
  std::size_t next_proc_ = 0;
  /// Each log's newest entry in the part under way.
  std::map<std::string, std::size_t> logs_;
};

}  // namespace troupe::actors::queue
