#pragma once

#include "actors/protocol/claim_messages.hpp"

namespace troupe::actors {

/// Jobs of one cluster follow each other on a claim, so the cluster's ad crosses the link once. Each end of
/// the `ordered_link` has one of these.
class cluster_ad_memory {
public:
  /// A slot of an older release keeps nothing, and gets whole ads.
  explicit cluster_ad_memory(bool slot_keeps = true) : slot_keeps_(slot_keeps) {}

  /// At the shadow: puts `job` into the order.
  void pack(classad::ad job, start_attempt& order);
  /// At the slot: the job's whole ad, or null if the order builds on one that never came.
  shared_ad unpack(const start_attempt& order);

private:
  bool slot_keeps_;
  shared_ad last_;
};

}  // namespace troupe::actors
