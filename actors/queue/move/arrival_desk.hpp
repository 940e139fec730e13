#pragma once

#include <set>

#include "actors/queue/move/arrival.hpp"
#include "actors/queue/server/desk.hpp"

namespace troupe::actors::queue {

/// The target's side of `troupe move`. It gives each parcel one verdict, in the commit that adds its jobs.
/// It also tells the server that gave out a job's id when the job has ended, and hears such news.
class arrival_desk : public desk {
public:
  static constexpr std::chrono::seconds notice_interval{5};

  using desk::desk;
  void wake() override;
  /// After a commit has been taken, since that may have added notices.
  void expect_notices();
  void on_revoked(const std::vector<std::string>& nodes);

private:
  bool receive(const message& content) override;
  void on_announced(const announce_move& coming);
  void on_parcel(job_parcel& arrived);
  void on_unpacked(parcel_unpacked& unpacked);
  void on_ended(const moved_jobs_ended& ended);
  void on_noted(const moved_ends_noted& noted);

  /// By origin and number.
  std::set<std::pair<std::string, std::uint64_t>> unpacking_;
  std::optional<time_point> next_notices_;
};

}  // namespace troupe::actors::queue
