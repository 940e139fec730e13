#pragma once

#include <map>
#include <string>

#include "actors/protocol/actor.hpp"
#include "actors/protocol/network_messages.hpp"
#include "store/store.hpp"

namespace troupe::actors::link {

/// The nodes that this one has been linked to, kept in the store for when the directory is down.
class contact_book {
public:
  struct record {
    node_card card;
    /// In seconds since 1970, and up to a day behind.
    std::int64_t linked = 0;
    TROUPE_FIELDS(card, linked)
  };
  struct loaded {
    std::vector<record> records;
    std::string error;
  };

  /// Starts to read. The actor then gets a `loaded`, and passes it to `restore`.
  contact_book(context& world, store::store& stored);
  /// It forgets the nodes that have not been linked for a month.
  void restore(loaded& found);

  void remember(const node_card& card);

  /// By id, or for the negotiator's alias the one last linked. Null if there is none.
  const node_card* find(const std::string& node) const;

private:
  context& world_;
  store::store& stored_;
  std::map<std::string, record> records_;
};

}  // namespace troupe::actors::link
