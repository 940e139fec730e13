#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "actors/protocol/message.hpp"

namespace troupe::actors {

using duration = std::chrono::steady_clock::duration;
using time_point = std::chrono::steady_clock::time_point;

/// Lets any thread put a message into one actor's mailbox. Once that actor has ended, it does nothing.
using mailbox = std::function<void(message)>;

class actor;

/// All that an actor can do to the world. A node implements it on CAF; a unit test, with a few vectors.
class context {
public:
  virtual ~context() = default;

  virtual const address& self() const = 0;
  virtual time_point now() const = 0;
  /// Seconds since 1970, for ads and logs. It can jump, so no deadline uses it.
  virtual std::int64_t unix_time() const = 0;
  virtual std::uint64_t random() = 0;

  /// Messages from one actor to another keep their order. One to an actor that is not there is lost, and so
  /// may be any between two roles.
  virtual void post(const address& to, envelope mail) = 0;
  virtual mailbox own_mailbox() = 0;

  /// Asks for a call of `actor::wake` no later than `when`. An earlier call uses the request up, so `wake`
  /// looks at what is due and asks again for the rest.
  virtual void wake_at(time_point when) = 0;

  /// Starts another actor of the same role on this node. It can be sent to at once.
  virtual address spawn(std::string name, std::unique_ptr<actor> rules) = 0;
  /// Ends this actor after the current message.
  virtual void quit() = 0;

  /// Adds a line to the role's log.
  virtual void log(std::string_view line) = 0;
};

/// The rules of one actor: a plain class with no CAF, clock, thread or I/O of its own. A node runs each
/// inside its own CAF actor. An exception that escapes restarts the whole role.
class actor {
public:
  actor() = default;
  actor(const actor&) = delete;
  actor& operator=(const actor&) = delete;
  virtual ~actor() = default;

  /// The three calls that a shell makes.
  void begin(context& world);
  void deliver(const envelope& mail);
  virtual void wake() {}

protected:
  virtual void start() {}
  /// Usually one call of `dispatch`. Returns whether it knew the message.
  virtual bool receive(const message& content) = 0;

  context& world() const { return *world_; }
  time_point now() const { return world_->now(); }
  std::int64_t unix_time() const { return world_->unix_time(); }

  /// The actor of that name on this node.
  address local(std::string name) const { return {world_->self().node, std::move(name)}; }

  /// These describe the message being received.
  const envelope& mail() const { return *mail_; }
  const address& sender() const { return mail_->from; }
  requester asker() const { return {mail_->from, mail_->ticket}; }

  void send(const address& to, message content, std::uint64_t ticket = 0) const;
  void answer(const requester& waiting, message content) const;

private:
  context* world_ = nullptr;
  const envelope* mail_ = nullptr;
};

}  // namespace troupe::actors
