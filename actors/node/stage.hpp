#pragma once

#include <memory>
#include <string>
#include <vector>

#include "actors/protocol/actor.hpp"
#include "actors/protocol/role.hpp"

namespace caf {
class actor_system;
}

namespace troupe::actors::node {

/// What a node's actors get from outside. Any scheduler thread may call it.
class surroundings {
public:
  virtual ~surroundings() = default;
  virtual std::int64_t unix_time() const = 0;
  virtual std::uint64_t random() = 0;
  virtual void log(role source, std::string_view line) = 0;
  /// Sees each message that an actor sends, and says whether it goes on. Scripted tests lose messages here.
  virtual bool passes(const address& /*to*/, const envelope& /*mail*/) { return true; }
};

/// To the node actor: the last actor of a role has ended.
struct role_ended {
  role which = role::master;
};

class shell_maker;

struct named_actor {
  std::string name;
  std::unique_ptr<actor> rules;
  /// Null but for an actor that must run on CAF's I/O loop.
  std::shared_ptr<shell_maker> maker = {};
};

/// Runs one node's actors, each as a CAF actor of its own, and delivers messages to them by name.
/// What is for another node goes to the actor `link`. Thread-safe.
class stage {
public:
  stage(caf::actor_system& system, std::string node, surroundings& outside);
  /// Ends every role. The system must then run on until the actors are gone, and `outside` must last as long.
  ~stage();

  /// The role must not be running.
  void start_role(role which, std::vector<named_actor> cast);

  /// As in a crash: from now on its actors hear and say nothing. An exception in any of them has the same
  /// effect.
  void end_role(role which);

  /// For what is not an actor. It is not shown to `surroundings::passes`.
  void post(const std::string& name, message content);

  /// The names of the actors that exist, in order.
  std::vector<std::string> names() const;

  class directory;

private:
  std::shared_ptr<directory> directory_;
};

}  // namespace troupe::actors::node
