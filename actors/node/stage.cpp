#include "actors/node/stage.hpp"

#include <mutex>
#include <utility>

#include "actors/link/outbound.hpp"
#include "actors/node/scheduler.hpp"
#include "actors/node/shell.hpp"
#include "actors/protocol/node_identity.hpp"

namespace troupe::actors::node {

namespace {

class first_shell : public shell<caf::event_based_actor>, public served_first {
public:
  using shell::shell;
};

caf::actor spawn_shell(caf::actor_system& system, const std::shared_ptr<role_run>& run, named_actor& part) {
  if (part.maker) return part.maker->spawn(run, part);
  // A user's command passes through these two, and should not wait for a thousand shadows.
  if (part.name == actors::names::server || part.name == actors::names::gateway)
    return system.spawn<first_shell, caf::lazy_init>(run, &part);
  return system.spawn<shell<caf::event_based_actor>, caf::lazy_init>(run, &part);
}

}  // namespace

role_run::~role_run() {
  home->deliver(names::node, {.content = role_ended{which}});
}

void stage::directory::spawn(const std::shared_ptr<role_run>& run, std::span<named_actor> cast) {
  // An idle actor ends with its last handle, and then takes the lock to be forgotten.
  std::vector<caf::actor> displaced;
  const std::unique_lock lock(mutex_);  // None of them can send before all have their names.
  if (!run->alive) return;
  for (named_actor& part : cast) {
    caf::actor handle = spawn_shell(system, run, part);
    caf::anon_send(handle, begin_atom::value);
    if (part.name == actors::names::link) {
      for (envelope& mail : std::exchange(awaiting_link_, {}))
        caf::anon_send(handle, parcel{std::move(mail)});
    }
    entry before = std::exchange(actors_[part.name], {std::move(handle), run.get()});
    if (before.handle) displaced.push_back(std::move(before.handle));
  }
}

caf::actor stage::directory::find(const std::string& name) const {
  const std::shared_lock lock(mutex_);
  const auto found = actors_.find(name);
  return found == actors_.end() ? nullptr : found->second.handle;
}

void stage::directory::deliver(const std::string& name, envelope mail) const {
  if (const caf::actor handle = find(name)) caf::anon_send(handle, parcel{std::move(mail)});
}

void stage::directory::send_abroad(const address& to, envelope mail) {
  constexpr std::size_t most_awaiting = 10'000;
  if (node == lone_node) return;
  envelope wrapped{link::outbound{to, std::move(mail)}};
  caf::actor handle = find(actors::names::link);
  if (!handle) {
    const std::unique_lock lock(mutex_);
    if (const auto found = actors_.find(actors::names::link); found != actors_.end()) {
      handle = found->second.handle;
    } else {
      if (awaiting_link_.size() < most_awaiting) awaiting_link_.push_back(std::move(wrapped));
      return;
    }
  }
  caf::anon_send(handle, parcel{std::move(wrapped)});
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
