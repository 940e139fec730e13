#pragma once

#include <optional>

#include "actors/protocol/collector_messages.hpp"

// The collector's ads that take no part in matching, and the tree of collectors.
namespace troupe::actors {

/// The collector adds these to the ads that it shows, whatever their authors said.
namespace attr {
/// The id of the node that the ad came from.
inline const classad::name troupe_node{"TroupeNode"};
/// True if an admin posted it.
inline const classad::name troupe_advertised{"TroupeAdvertised"};
}  // namespace attr

/// Node actor → collector: the ads of the node itself, and of its collector and negotiator.
struct node_ads {
  std::vector<shared_ad> ads;
  TROUPE_FIELDS(ads)
};

/// Gateway → collector → `ads_found`.
struct list_ads {
  /// A MyType, in any letter case. Empty for all.
  std::string type;
  /// If there are any, the ads have only these, what they refer to, and TroupeNode.
  std::vector<classad::name> attributes = {};
  /// Unless this is 0, the answer ends with the node whose ads bring it to that many. Nodes come in the order
  /// of their ids, from the one after `after_node`.
  std::size_t enough = 0;
  std::string after_node = {};
  TROUPE_FIELDS(type, attributes, enough, after_node)
};

/// Gateway → collector → `ads_changed`. Each ad replaces the one of its MyType and Name that the same node
/// has posted.
struct advertise_ads {
  std::vector<shared_ad> ads;
  /// The ads are queries, and what they select of that node's posted ads is removed.
  bool invalidate = false;
  TROUPE_FIELDS(ads, invalidate)
};
struct ads_changed {
  std::int64_t count = 0;
  TROUPE_FIELDS(count)
};

/// Node actor → its collector, as that starts.
struct collector_terms {
  /// The collector above, if there is one.
  std::optional<address> view;
  /// Of a posted ad that names none.
  std::chrono::seconds posted_lifetime{900};
};

/// Collector → the collector above.
struct relayed_machine {
  address source;
  machine_report report;
  TROUPE_FIELDS(source, report)
};

/// Collector → the collector above: all that `source` now has. With none it is gone, a machine too.
struct relayed_ads {
  address source;
  std::vector<shared_ad> ads;
  TROUPE_FIELDS(source, ads)
};

/// Collector → a collector below: relay that machine completely.
struct resend_relayed {
  address source;
  TROUPE_FIELDS(source)
};

}  // namespace troupe::actors
