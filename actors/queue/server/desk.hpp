#pragma once

#include "actors/queue/queue_settings.hpp"
#include "actors/queue/server/group_commit.hpp"
#include "actors/queue/state/job_queue.hpp"

namespace troupe::actors::queue {

class workflow_desk;

/// What the server offers its desks.
class queue_owner {
public:
  virtual ~queue_owner() = default;

  virtual job_queue& queue() = 0;
  virtual workflow_desk& workflows() = 0;
  virtual void when_durable(group_commit::continuation then) = 0;

  /// Returns the new row. If that can run, its submitter does not know until `offer`.
  virtual job_ptr apply_quietly(const transition& change) = 0;
  /// Adds the end of its run to `change`, which is of an engaged job, and applies that. The examiner gets a
  /// costly policy first, and if the row changes meanwhile, only `if_overtaken` is called.
  virtual void disengage(transition change, attempt_outcome outcome, std::function<void()> if_overtaken) = 0;
  /// For a row at rest that has come into the queue, and for one that is to be taken out.
  virtual void offer(const job_ptr& row) = 0;
  virtual void withdraw(const job_ptr& row) = 0;

  /// Grows with each request of a client.
  virtual std::uint64_t client_requests() const = 0;
  /// Absent if no event of that user's was ever owed.
  virtual std::optional<address> log_writer_of(const std::string& owner) const = 0;
};

/// One of the server's duties, with its own state and messages. It runs inside the server actor, since it
/// must change the queue and learn of commits in the server's own order.
class desk {
public:
  struct setting {
    queue_owner& owner;
    context& world;
    shared_services services;
  };

  explicit desk(setting where) : where_(std::move(where)) {}
  desk(const desk&) = delete;
  virtual ~desk() = default;

  /// Says whether the message was for this desk.
  bool take(const envelope& mail) {
    mail_ = &mail;
    return receive(mail.content);
  }
  /// Comes at the start, and with each of the server's wakings.
  virtual void wake() {}
  /// For jobs that no slot runs: the row has come into the queue or has changed, or with null has left it. It
  /// is called in the middle of a change, so it must change no row itself.
  virtual void on_delegated(job_id /*id*/, const job_ptr& /*row*/) {}

protected:
  virtual bool receive(const message& content) = 0;

  queue_owner& owner() const { return where_.owner; }
  job_queue& queue() const { return where_.owner.queue(); }
  context& world() const { return where_.world; }
  const shared_services& services() const { return where_.services; }
  const queue_settings& settings() const { return where_.services->settings; }

  requester asker() const { return {mail_->from, mail_->ticket}; }
  void send(const address& to, message content, std::uint64_t ticket = 0) const {
    world().post(to, {.content = std::move(content), .ticket = ticket});
  }
  void answer(const requester& waiting, message content) const {
    send(waiting.to, std::move(content), waiting.ticket);
  }
  void answer_when_durable(requester waiting, message content) const {
    owner().when_durable(
        [this, waiting = std::move(waiting), content = std::move(content)] { answer(waiting, content); });
  }

private:
  setting where_;
  const envelope* mail_ = nullptr;
};

}  // namespace troupe::actors::queue
