#pragma once

#include <string>
#include <vector>

#include "actors/protocol/server_messages.hpp"
#include "actors/queue/job/job.hpp"
#include "actors/queue/policy/site_policy.hpp"

namespace troupe::actors::queue {

/// Puts the jobs of one submission through the site's transforms and then its submit requirements. Each
/// member throws input_error for a job that is refused.
///
/// The cluster's ad is transformed once. Only a job that differs from it in something that the transforms
/// touched is transformed by itself.
class screening {
public:
  /// The request has been through `complete`, and must outlive this. `server` is what requirements see as MY.
  screening(const site_policy& site, submit_jobs& request, classad::ad server, std::int64_t now);

  /// Screens the next jobs for about a millisecond's worth of work, and says whether that was all.
  bool advance();

  /// Of the last requirement that only warns, and was not met.
  const std::string& warning() const { return warning_; }

private:
  classad::ad transformed(classad::ad job, submit::footprint& touched) const;
  bool differs_for_transforms(const classad::ad& job);

  const site_policy& site_;
  submit_jobs& request_;
  classad::ad server_;
  std::int64_t now_;
  /// The cluster's ad, before and after.
  shared_ad original_;
  shared_ad common_;
  submit::footprint touched_;
  std::size_t next_ = 0;
  std::int64_t steps_spent_ = 0;
  std::string warning_;
};

/// Throws input_error for jobs of another server that could not have been submitted here as they are.
void screen_parcel(const site_policy& site, const job_parcel& arrived, const classad::ad& server,
                   std::int64_t now);

}  // namespace troupe::actors::queue
