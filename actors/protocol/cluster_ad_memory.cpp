#include "actors/protocol/cluster_ad_memory.hpp"

namespace troupe::actors {

void cluster_ad_memory::pack(classad::ad job, start_attempt& order) {
  order.is_chained = slot_keeps_ && job.parent();
  if (order.is_chained) {
    if (std::exchange(last_, job.parent()) != job.parent()) order.cluster_ad = last_->flattened();
    job.set_parent(nullptr);
  }
  order.job_ad = share(std::move(job));
}

shared_ad cluster_ad_memory::unpack(const start_attempt& order) {
  if (!order.is_chained) return order.job_ad;
  if (order.cluster_ad) last_ = share(*order.cluster_ad);
  if (!last_) return nullptr;
  classad::ad job = *order.job_ad;
  job.set_parent(last_);
  return share(std::move(job));
}

}  // namespace troupe::actors
