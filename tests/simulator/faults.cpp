#include "tests/simulator/faults.hpp"

#include <cerrno>

#include "actors/protocol/order_messages.hpp"
#include "tests/simulator/users.hpp"

namespace troupe::testing::simulator {
namespace {

constexpr const char* disk_is_full = "the disk is full";

}  // namespace

void faults::plan(duration span) {
  end_ = scene_.now() + span;
  message_odds_ = scene_.chance.one_of<std::size_t>({12, 25, 60});
  for (int left = scene_.chance.between(0, 5); left > 0; --left)
    scene_.after(scene_.chance.up_to(span), [this] { strike(scene_.chance.among(scene_.members)); });
}

void faults::on_message(member& sender, const actors::address& to, const actors::envelope& mail) {
  dice& chance = scene_.chance;
  if (marked_ || scene_.now() > end_ ||
      !chance.one_in(message_odds_ * (++messages_seen_[mail.content.key()] + 1)))
    return;
  marked_ =
      to.node.empty() || to.node.starts_with('@') || chance.one_in(2) ? &sender : &scene_.named(to.node);
  steps_left_ = chance.below(chance.one_of<std::size_t>({3, 15, 60}));
}

void faults::after_step() {
  if (marked_ && steps_left_-- == 0) strike(*std::exchange(marked_, nullptr));
  for (member& each : scene_.members) {
    if (each.node.ended && !down_.contains(each.name())) on_ended(each);
  }
}

void faults::strike(member& victim) {
  if (!victim.node.is_up() || scene_.now() > end_) return;
  ++scene_.result.counts.faults;
  if (scene_.is_gentle) return strike_gently(victim);
  using self = faults;
  const auto blow = scene_.chance.one_of(
      {&self::fail_role, &self::fail_role, &self::kill, &self::kill, &self::cut_power, &self::cut_power,
       &self::stop, &self::upgrade, &self::upgrade, &self::freeze, &self::break_wires, &self::break_wires,
       &self::break_wires, &self::delay_wire, &self::break_disk, &self::break_user_files, &self::disturb_jobs,
       &self::set_clock});
  (this->*blow)(victim);
}

void faults::strike_gently(member& victim) {
  if (victim.roles.contains(role::startd)) return upgrade(victim);
  (this->*scene_.chance.one_of({&faults::fail_role, &faults::kill, &faults::upgrade}))(victim);
}

/// From far below a retry to past every lease and every patience.
duration faults::some_time() {
  if (scene_.is_gentle) return scene_.chance.up_to(2s);
  return scene_.chance.up_to(
      scene_.chance.one_of<duration>({50ms, 50ms, 1s, 1s, 8s, 8s, 8s, 45s, 45s, 240s}));
}

unsynced faults::some_fate() {
  return scene_.chance.one_of({unsynced::lost, unsynced::written});
}

void faults::mend_after(duration time, const member& victim, std::string_view what,
                        std::function<void()> mend) {
  scene_.tell(victim.name(), "FAULT: {}, for {:.3f} s", what, std::chrono::duration<double>(time).count());
  ++unmended_;
  scene_.after(time, [this, mend = std::move(mend)] {
    --unmended_;
    mend();
  });
}

void faults::start_again(member& victim, duration time) {
  down_.insert(victim.name());
  scene_.after(time, [this, &victim] {
    scene_.tell(victim.name(), "The node starts");
    down_.erase(victim.name());
    victim.node.restart();
  });
}

void faults::on_ended(member& victim) {
  const std::string& cause = *victim.node.ended;
  if (!cause.empty() && cause != disk_is_full && cause.find("keeps failing") == std::string::npos)
    scene_.violate("no failure", "{} has ended: {}", victim.name(), cause);
  if (victim.node.has_bequeathed()) {
    victim.node.store.crash();
    return start_again(victim, scene_.chance.up_to(500ms));
  }
  victim.node.kill(some_fate());
  start_again(victim, some_time());
}

void faults::fail_role(member& victim) {
  std::vector<role> roles{role::link};
  if (victim.roles.contains(role::collector)) roles.push_back(role::broker);
  for (const role each : actors::all_roles) {
    if (victim.roles.contains(each)) roles.insert(roles.end(), 2, each);
  }
  const role which = scene_.chance.among(roles);
  mend_after(1s, victim, fmt::format("the role {} fails", to_string(which)), [] {});
  victim.node.fail_role(which);
}

void faults::kill(member& victim) {
  scene_.tell(victim.name(), "FAULT: SIGKILL");
  victim.node.kill(some_fate());
  start_again(victim, some_time());
}

void faults::cut_power(member& victim) {
  scene_.tell(victim.name(), "FAULT: power cut");
  victim.node.power_off(some_fate());
  start_again(victim, some_time());
}

void faults::stop(member& victim) {
  mend_after(1s, victim, "SIGTERM", [] {});
  victim.node.begin_stop();
}

void faults::upgrade(member& victim) {
  mend_after(1s, victim, "troupe restart", [] {});
  victim.node.begin_upgrade();
}

void faults::freeze(member& victim) {
  mend_after(some_time(), victim, "SIGSTOP", [&victim] { victim.node.freeze(false); });
  victim.node.freeze(true);
}

/// To one node, to all, or between the victim's site and the rest.
void faults::break_wires(member& victim) {
  dice& chance = scene_.chance;
  const member* only = chance.one_in(2) ? &chance.among(scene_.members) : nullptr;
  const bool whole_site = !only && chance.one_in(2);
  const auto is_inside = [&](const member& node) {
    return &node == &victim || (whole_site && node.site == victim.site);
  };
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const member& inside : scene_.members) {
    for (const member& outside : scene_.members) {
      if (is_inside(inside) && !is_inside(outside) && (!only || only == &outside))
        pairs.emplace_back(inside.name(), outside.name());
    }
  }
  const auto set = [this, pairs](memory_wires::fault trouble) {
    for (const auto& [one, other] : pairs) scene_.net.wires.set_fault(one, other, trouble);
  };
  const bool is_cut = chance.one_in(2);
  set(is_cut ? memory_wires::fault::cut : memory_wires::fault::stalled);
  mend_after(some_time(), victim,
             fmt::format("{} {} from {}", whole_site ? "its site is" : "it is",
                         is_cut ? "cut off" : "silently parted", only ? only->name() : "the rest"),
             [set] { set(memory_wires::fault::none); });
}

void faults::delay_wire(member& victim) {
  const auto set = [this, &victim](duration most) {
    for (const member& other : scene_.members) scene_.net.wires.set_delay(victim.name(), other.name(), most);
  };
  const int seconds = scene_.chance.one_of({1, 6, 20});
  set(std::chrono::seconds(seconds));
  mend_after(some_time(), victim, fmt::format("its wires take up to {} s", seconds), [set] { set({}); });
}

void faults::break_disk(member& victim) {
  pool& node = victim.node;
  if (scene_.chance.one_in(2)) {
    node.disk_stalled = true;
    return mend_after(some_time(), victim, "its disk stalls", [&node] { node.disk_stalled = false; });
  }
  node.store.fail_writes(disk_is_full);
  mend_after(some_time(), victim, disk_is_full, [&node] { node.store.fail_writes(""); });
}

void faults::break_user_files(member& victim) {
  scripted_host& host = victim.node.host;
  switch (scene_.chance.below(3)) {
    case 0:
      host.files_hang = true;
      return mend_after(some_time(), victim, "users' files hang", [&host] { host.files_hang = false; });
    case 1:
      for (const char* user : user_names) host.broken_paths[log_of(user)] = ENOSPC;
      return mend_after(some_time(), victim, "users' logs are on a full disk",
                        [&host] { host.broken_paths.clear(); });
    default:
      scene_.tell(victim.name(), "FAULT: its file helpers are killed");
      host.kill_file_helpers(scene_.chance.one_in(2));
  }
}

void faults::disturb_jobs(member& victim) {
  if (scene_.chance.one_in(3)) {
    scene_.tell(victim.name(), "FAULT: its keepers are killed");
    return victim.node.host.kill_keepers();
  }
  using actors::node_order;
  const node_order order{.what = scene_.chance.one_of({node_order::kind::vacate, node_order::kind::drain}),
                         .by = "root",
                         .how = scene_.chance.one_of({actors::pace::graceful, actors::pace::fast}),
                         .resume_on_completion = true};
  scene_.tell(victim.name(), "FAULT: an admin {} it",
              order.what == node_order::kind::drain ? "drains" : "vacates");
  victim.node.ask(actors::names::node, order);
}

void faults::set_clock(member& victim) {
  const int seconds = scene_.chance.between(-900, 900);
  scene_.tell(victim.name(), "FAULT: its date jumps by {} s", seconds);
  victim.node.wall_clock_error += std::chrono::seconds(seconds);
}

}  // namespace troupe::testing::simulator
