#include "actors/node/stage.hpp"

#include <fmt/format.h>

#include <atomic>
#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>
#include <mutex>
#include <shared_mutex>

namespace troupe::actors::node {

/// CAF wants its messages to have a default value.
struct parcel {
  std::optional<envelope> mail;
};

}  // namespace troupe::actors::node

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::actors::node::parcel)

namespace troupe::actors::node {

namespace {

using begin_atom = caf::atom_constant<caf::atom("begin")>;

/// One start of a role. Its actors share it, so its end is theirs.
struct role_run {
  role which;
  std::shared_ptr<stage::directory> home;
  std::atomic<bool> alive = true;

  ~role_run();
};

}  // namespace

class stage::directory {
public:
  directory(caf::actor_system& system, std::string node, surroundings& outside)
      : system(system), node(std::move(node)), outside(outside) {}

  void spawn(const std::shared_ptr<role_run>& run, std::span<named_actor> cast);
  void deliver(const std::string& name, envelope mail) const;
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

  mutable std::shared_mutex mutex_;
  std::unordered_map<std::string, entry> actors_;
};

namespace {

role_run::~role_run() {
  home->deliver(names::node, {.content = role_ended{which}});
}

/// The one kind of CAF actor. It turns CAF's messages and timers into calls of an `actor`, and is that one's
/// context.
class shell : public caf::event_based_actor {
public:
  shell(caf::actor_config& config, std::shared_ptr<role_run> run, named_actor* part)
      : caf::event_based_actor(config),
        world_(*this, {run->home->node, part->name}),
        run_(std::move(run)),
        rules_(std::move(part->rules)) {}

  caf::behavior make_behavior() override {
    return {
        [this](const parcel& arrived) { guarded([&] { rules_->deliver(*arrived.mail); }); },
        [this](caf::tick_atom) {
          timers_.pop_back();
          guarded([&] { rules_->wake(); });
        },
        [this](begin_atom) { guarded([&] { rules_->begin(world_); }); },
    };
  }

  /// A pending timer keeps this object for a while, but not what it holds.
  void on_exit() override {
    run_->home->forget(world_.self().name, id());
    rules_.reset();
    run_.reset();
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
      mail.from = self_;
      if (shell_.run_->alive && to.node == self_.node && home().outside.passes(to, mail)) {
        home().deliver(to.name, std::move(mail));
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
      shell_.scheduled_send(&shell_, when, caf::tick_atom::value);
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
    if (!run_->alive) return quit();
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

}  // namespace

void stage::directory::spawn(const std::shared_ptr<role_run>& run, std::span<named_actor> cast) {
  const std::unique_lock lock(mutex_);  // None of them can send before all have their names.
  if (!run->alive) return;
  for (named_actor& part : cast) {
    caf::actor handle = system.spawn<shell, caf::lazy_init>(run, &part);
    caf::anon_send(handle, begin_atom::value);
    actors_[part.name] = {std::move(handle), run.get()};
  }
}

void stage::directory::deliver(const std::string& name, envelope mail) const {
  caf::actor handle;
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = actors_.find(name); found != actors_.end()) handle = found->second.handle;
  }
  if (handle) caf::anon_send(handle, parcel{std::move(mail)});
}

void stage::directory::forget(const std::string& name, caf::actor_id id) {
  const std::unique_lock lock(mutex_);
  if (const auto found = actors_.find(name); found != actors_.end() && found->second.handle.id() == id)
    actors_.erase(found);
}

void stage::directory::end_role(role which) {
  std::vector<caf::actor> ended;
  {
    const std::unique_lock lock(mutex_);
    std::erase_if(actors_, [&](const auto& each) {
      if (each.second.run->which != which) return false;
      each.second.run->alive = false;
      ended.push_back(each.second.handle);
      return true;
    });
  }
  for (const caf::actor& handle : ended) caf::anon_send_exit(handle, caf::exit_reason::kill);
}

std::vector<std::string> stage::directory::names() const {
  const std::shared_lock lock(mutex_);
  std::vector<std::string> found;
  found.reserve(actors_.size());
  for (const auto& [name, each] : actors_) found.push_back(name);
  std::ranges::sort(found);
  return found;
}

stage::stage(caf::actor_system& system, std::string node, surroundings& outside)
    : directory_(std::make_shared<directory>(system, std::move(node), outside)) {}

stage::~stage() {
  for (const role each : all_roles) {
    end_role(each);
  }
}

void stage::start_role(role which, std::vector<named_actor> cast) {
  directory_->spawn(std::make_shared<role_run>(which, directory_), cast);
}

void stage::end_role(role which) {
  directory_->end_role(which);
}

void stage::post(const std::string& name, message content) {
  directory_->deliver(name, {.content = std::move(content)});
}

std::vector<std::string> stage::names() const {
  return directory_->names();
}

}  // namespace troupe::actors::node
