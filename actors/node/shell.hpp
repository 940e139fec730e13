#pragma once

#include <fmt/format.h>

#include <atomic>
#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/no_stages.hpp>
#include <caf/send.hpp>
#include <optional>
#include <shared_mutex>
#include <span>
#include <unordered_map>

#include "actors/node/stage.hpp"

// The inside of the stage: the CAF actor that runs an `actor`.
namespace troupe::actors::node {

/// CAF wants its messages to have a default value.
struct parcel {
  std::optional<envelope> mail;
};

}  // namespace troupe::actors::node

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::actors::node::parcel)

namespace troupe::actors::node {

using begin_atom = caf::atom_constant<caf::atom("begin")>;

/// One start of a role. Its actors share it, so its end is theirs.
struct role_run {
  role which;
  std::shared_ptr<stage::directory> home;
  std::atomic<bool> alive = true;

  ~role_run();
};

/// Spawns a `shell` on another kind of CAF actor than the usual.
class shell_maker {
public:
  virtual ~shell_maker() = default;
  virtual caf::actor spawn(const std::shared_ptr<role_run>& run, named_actor& part) = 0;
};

class stage::directory {
public:
  directory(caf::actor_system& system, std::string node, surroundings& outside)
      : system(system), node(std::move(node)), outside(outside) {}

  void spawn(const std::shared_ptr<role_run>& run, std::span<named_actor> cast);
  void deliver(const std::string& name, envelope mail) const;
  /// Hands it to the link.
  void send_abroad(const address& to, envelope mail);
  void forget(const std::string& name, caf::actor_id id);
  void end_role(role which);
  std::vector<std::string> names() const;

  caf::actor_system& system;
  const std::string node;
  surroundings& outside;

private:
  struct entry {
    caf::actor handle;
    /// Its actor keeps it alive for longer than this entry.
    role_run* run;
  };

  caf::actor find(const std::string& name) const;

  mutable std::shared_mutex mutex_;
  std::unordered_map<std::string, entry> actors_;
  /// From the roles that start before the link does.
  std::vector<envelope> awaiting_link_;
};

/// Turns CAF's messages and timers into calls of an `actor`, and is that one's context.
template <class Base>
class shell : public Base {
public:
  shell(caf::actor_config& config, std::shared_ptr<role_run> run, named_actor* part)
      : Base(config),
        world_(*this, {run->home->node, part->name}),
        run_(std::move(run)),
        rules_(std::move(part->rules)) {}

  caf::behavior make_behavior() override { return handlers(); }

  /// A pending timer keeps this object for a while, but not what it holds.
  void on_exit() override {
    run_->home->forget(world_.self().name, this->id());
    rules_.reset();
    run_.reset();
  }

protected:
  caf::message_handler handlers() {
    return {
        [this](const parcel& arrived) { hand_over(*arrived.mail); },
        [this](caf::tick_atom) {
          timers_.pop_back();
          guarded([&] { rules_->wake(); });
        },
        [this](begin_atom) { guarded([&] { rules_->begin(world_); }); },
    };
  }

  void hand_over(const envelope& mail) {
    guarded([&] { rules_->deliver(mail); });
  }

private:
  class world : public actors::context {
  public:
    world(shell& owner, actors::address self) : shell_(owner), self_(std::move(self)) {}

    const actors::address& self() const override { return self_; }
    time_point now() const override { return shell_.clock().now(); }
    std::int64_t unix_time() const override { return home().outside.unix_time(); }
    std::uint64_t random() override { return home().outside.random(); }
    void log(std::string_view line) override { home().outside.log(shell_.run_->which, line); }
    void quit() override { shell_.quit(); }

    void post(const actors::address& to, envelope mail) override {
      if (!shell_.run_->alive) return;
      // The link alone passes on what others have sent, under its own stamp.
      if (shell_.run_->which != role::link || mail.from.node.empty()) {
        mail.from = self_;
        if (!home().outside.passes(to, mail)) return;
      }
      if (to.node == self_.node) {
        home().deliver(to.name, std::move(mail));
      } else {
        home().send_abroad(to, std::move(mail));
      }
    }

    actors::mailbox own_mailbox() override {
      return [weak = shell_.address()](actors::message content) {
        if (const auto handle = caf::actor_cast<caf::actor>(weak))
          caf::anon_send(handle, parcel{envelope{std::move(content)}});
      };
    }

    void wake_at(time_point when) override {
      if (!shell_.timers_.empty() && shell_.timers_.back() <= when) return;
      shell_.timers_.push_back(when);
      // CAF never closes a broker's mailbox, so a late tick with this actor as its sender would keep it for
      // ever.
      shell_.clock().schedule_message(
          when, shell_.ctrl(),
          caf::make_mailbox_element(nullptr, caf::make_message_id(), caf::no_stages, caf::tick_atom::value));
    }

    actors::address spawn(std::string name, std::unique_ptr<actors::actor> rules) override {
      named_actor part{std::move(name), std::move(rules)};
      home().spawn(shell_.run_, {&part, 1});
      return {self_.node, std::move(part.name)};
    }

  private:
    stage::directory& home() const { return *shell_.run_->home; }

    shell& shell_;
    actors::address self_;
  };

  template <class Call>
  void guarded(Call call) {
    if (!run_->alive) return this->quit();
    try {
      call();
    } catch (const std::exception& fault) {
      world_.log(
          fmt::format("ERROR: {} failed, and takes its role with it: {}", world_.self().name, fault.what()));
      run_->home->end_role(run_->which);
    }
  }

  world world_;
  std::shared_ptr<role_run> run_;
  std::unique_ptr<actors::actor> rules_;
  /// CAF cannot cancel a timer, so one is set only if it comes before all that are pending. The next is last.
  std::vector<time_point> timers_;
};

}  // namespace troupe::actors::node
