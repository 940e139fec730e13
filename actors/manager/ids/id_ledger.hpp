#pragma once

#include <functional>
#include <map>
#include <optional>
#include <variant>

#include "actors/protocol/server_messages.hpp"

namespace troupe::actors::manager {

/// Which server numbers its clusters how, and how far each has come.
class id_ledger {
public:
  static constexpr const char* key = "I";

  std::variant<ids_granted, ids_refused> apply(const std::string& node, const apply_for_ids& wanted);

  /// A manager with another id than before has founded a new pool, which the old one's servers are not in.
  void keep_at(const std::string& manager);

  /// Frees the numbering of each server that will never be back.
  void retire(const std::function<bool(const std::string& node)>& is_revoked);

  /// The pool's next id, if the node has been granted sequential ones.
  std::optional<std::int64_t> take(const std::string& node);

  /// For a ledger from a backup: counts as given out what `later` has noted. Of sequential ids, also
  /// `skipped` more, and all up to `highest`.
  void catch_up(const id_ledger& later, std::int64_t highest, std::int64_t skipped);

  /// The servers' names, by their nodes.
  std::map<std::string, std::string> names() const;

  std::string record() const;
  static id_ledger read(std::string_view record);

private:
  struct holder {
    std::string name;
    int numbering = numbering::none;
    std::int64_t floor = 1;
    std::int64_t wrap_floor = 1;
    TROUPE_FIELDS(name, numbering, floor, wrap_floor)
  };

  struct contents {
    std::map<std::string, holder> servers;
    /// For each numbering, whoever used it.
    std::map<int, std::int64_t> highest;
    std::vector<std::string> revoked;
    std::string manager;
    TROUPE_FIELDS(servers, highest, revoked, manager)
  };

  std::optional<std::string> conflict(const std::string& node, const apply_for_ids& wanted) const;
  void note_highest(int numbering, std::int64_t id);
  std::int64_t highest_of(const std::function<bool(int numbering)>& counts) const;

  contents book_;
};

}  // namespace troupe::actors::manager
