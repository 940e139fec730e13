#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "actors/node/stage.hpp"
#include "runtime/config/settings.hpp"
#include "tests/kit/memory_store.hpp"
#include "tests/kit/scripted_host.hpp"
#include "tests/kit/simulation.hpp"

namespace troupe::actors::node {
struct node_setup;
}

namespace troupe::testing {

using actors::role;

/// What becomes of the commits that a crash catches before their sync is answered.
enum class unsynced : std::uint8_t { lost, written };

/// What makes a scripted node one of several. A `network` fills it in.
struct placement {
  simulation& world;
  std::string id;
  /// At each start, and at a power cut.
  std::function<void(actors::node::node_setup&)> join;
  std::function<void()> unplug;
  processor* runs_on = &world.shared_processor();
};

/// A node of the real actors on CAF's stepped scheduler and virtual clock. Everything runs on the test's
/// thread, only when the test says so, and the same way each time. A stand-in for the gateway asks and keeps
/// the answers.
class scripted_node : private actors::node::surroundings, private simulation::part {
public:
  /// Decides the fate of each message that an actor sends: false loses it.
  using filter = std::function<bool(const actors::address& to, const actors::envelope& mail)>;

  /// `knobs` is configuration text, read over that of a machine with 4 CPUs and 16 GiB. With an
  /// `idle_timeout` the node stops when idle, as a personal pool does.
  explicit scripted_node(std::string_view knobs = "", std::optional<actors::duration> idle_timeout = {});
  scripted_node(const placement& place, std::string_view knobs);
  scripted_node(const scripted_node&) = delete;
  ~scripted_node() override;

  const std::string& id() const { return place_.id; }

  // Time, which passes for all the nodes of a `network` alike.

  /// Delivers one message, or else does one thing for the disk or a job. False if all wait for time to pass.
  bool step();
  /// Steps until all wait.
  void settle();
  void pass(actors::duration time);
  /// Steps, and passes time, until `done` or for `limit`. Returns `done()`.
  bool run_until(const std::function<bool()>& done, actors::duration limit = std::chrono::hours(24));
  /// The true time, and the node's own date.
  actors::time_point now() const;
  std::int64_t unix_time() const override;

  // Messages. Only those between two roles can be lost in a real pool, so drop no others.

  /// Runs until a `Content` is sent, and returns it before it arrives. Throws if none comes.
  template <class Content>
  Content expect() {
    return *await([](const actors::message& sent) { return sent.get<Content>() != nullptr; }, typeid(Content))
                .template get<Content>();
  }
  /// Loses the next `count` messages of this type.
  template <class Content>
  void drop(int count = 1) {
    filters.push_back([count](const actors::address&, const actors::envelope& mail) mutable {
      return !mail.content.get<Content>() || count-- <= 0;
    });
  }
  /// How many of this type have been sent, lost ones too.
  template <class Content>
  std::size_t sent() const {
    return static_cast<std::size_t>(std::ranges::count_if(sent_, &actors::message::get<Content>));
  }
  std::vector<filter> filters;
  /// `expect`, `sent` and `log_lines` need it. A long run saves much memory without.
  bool remembers = true;

  /// Sends a request as the gateway would. `answer` is null until there is one.
  std::uint64_t ask(const std::string& name, actors::message request);
  std::uint64_t ask(const actors::address& to, actors::message request);
  const actors::message* answer(std::uint64_t ticket) const;

  // Faults.

  /// The node starts the role again a second later.
  void crash(role which, unsynced commits = unsynced::lost);
  /// Every role and every job ends, users' files lose what was not synced, and the node starts again.
  void cut_power(unsynced commits = unsynced::lost);
  /// The same, but it stays off until `restart`. Other nodes are not told.
  void power_off(unsynced commits = unsynced::lost);
  /// As SIGKILL does: its jobs die, its peers are told, and users' files keep what was written.
  void kill(unsynced commits = unsynced::lost);
  /// As an exception in one of its actors does. Unlike with `crash`, the store goes on with its commits.
  void fail_role(role which) { stage_->end_role(which); }
  /// As SIGSTOP and SIGCONT do, for a node with a clock of its own. Its jobs and keepers go on.
  void freeze(bool frozen) { place_.runs_on->frozen = frozen; }
  /// As SIGTERM does. `restart` brings it back.
  void stop();
  /// These two only give the order. After the second, which is `troupe restart`, the node ends with
  /// `has_bequeathed`, and `restart` adopts its keepers.
  void begin_stop();
  void begin_upgrade();
  bool has_bequeathed() const { return estates_.has_value(); }
  void restart();
  bool is_up() const { return stage_ && !ended; }
  /// The disk finishes no commit and no read.
  bool disk_stalled = false;
  /// It takes any time up to this for each.
  actors::duration disk_delay{};
  /// Added to its date and time.
  std::chrono::seconds wall_clock_error{};

  /// Set once the node has ended: empty after a clean stop, or else the cause.
  std::optional<std::string> ended;
  /// The lines of all the roles' logs.
  std::vector<std::string> log_lines;
  std::function<void(std::string_view)> on_log;
  /// Whether one of them holds `text`.
  bool logged(std::string_view text) const;
  /// How many actors have a name that starts so, such as "shadow/".
  std::size_t actors_named(std::string_view prefix) const;
  std::vector<std::string> actor_names() const { return stage_->names(); }

  const config::settings settings;
  memory_store store;
  scripted_host host;

private:
  class client;

  std::uint64_t random() override;
  void log(role source, std::string_view line) override;
  bool passes(const actors::address& to, const actors::envelope& mail) override;
  bool step_outside() override;
  std::optional<actors::time_point> next_due() const override;

  actors::message await(const std::function<bool(const actors::message&)>& wanted,
                        const std::type_info& type);
  void trace(std::string_view line) const;
  void crash_store(unsynced commits);
  void end_process();

  /// Null for a node of a `network`.
  std::unique_ptr<simulation> own_world_;
  placement place_;
  std::unique_ptr<actors::node::stage> stage_;
  std::optional<actors::duration> idle_timeout_;
  std::optional<std::map<std::string, std::string>> estates_;
  std::optional<actors::time_point> disk_due_;
  std::vector<actors::message> sent_;
  std::uint64_t last_ticket_ = 0;
  std::map<std::uint64_t, actors::message> answers_;
};

}  // namespace troupe::testing
