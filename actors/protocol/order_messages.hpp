#pragma once

#include <cstdint>
#include <string>

#include "actors/protocol/actor.hpp"
#include "runtime/system/fields.hpp"

namespace troupe::process {
class lasting_host;
}

// What an admin orders a node to do, and how the node actor has its machines do their part.
namespace troupe::actors {

/// How soon running jobs must go. Each is sooner than the one before.
enum class pace : std::uint8_t {
  /// When they end by themselves.
  peaceful,
  /// After their retirement time, the last part of which is their vacate time.
  graceful,
  /// After their vacate time.
  quick,
  fast,
};

/// Gateway → node actor → `order_answer`. Of other nodes, only the manager may send it.
struct node_order {
  enum class kind : std::uint8_t { describe, restart, off, drain, cancel_drain, vacate };
  kind what = kind::describe;
  /// Who or what gave it.
  std::string by;
  pace how = pace::graceful;
  /// For `drain`.
  std::string reason;
  bool resume_on_completion = false;
  /// For `vacate`: one dynamic slot's name, or empty for all.
  std::string slot;
  TROUPE_FIELDS(what, by, how, reason, resume_on_completion, slot)
};

struct order_answer {
  /// Why it will not be done. Empty if it will.
  std::string refused;
  /// The rest comes with `describe` and `restart`.
  std::string node;
  /// Differs after each start and restart.
  std::string run;
  bool is_manager = false;
  TROUPE_FIELDS(refused, node, run, is_manager)
};

/// Node actor → machine: a drain or a vacate, which the machine answers.
struct machine_order {
  node_order order;
  requester asked_by;
};

/// Node actor → machine → `machine_emptied`: take no more claims, and end those that there are.
struct empty_machine {
  pace how = pace::graceful;
};
struct machine_emptied {};

/// Node actor → machine → `handed_over`: detach the keepers from `host`, and do nothing more.
struct hand_over {
  process::lasting_host* host = nullptr;
};
struct handed_over {
  std::string state;
};

/// An actor that answers `hand_over`.
class heir {
public:
  /// Before it starts: carry on from the `state` of its namesake in the process before.
  virtual void inherit(std::string_view state, process::lasting_host& host) = 0;

protected:
  ~heir() = default;
};

}  // namespace troupe::actors

MSGPACK_ADD_ENUM(troupe::actors::pace)
MSGPACK_ADD_ENUM(troupe::actors::node_order::kind)
