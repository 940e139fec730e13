#include "tests/kit/scripted_node.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scheduler/test_coordinator.hpp>
#include <cstdlib>

#include "actors/node/supervisor.hpp"

namespace troupe::testing {

using namespace actors;

namespace {

constexpr const char* node_id = "local";
/// 2027-01-15 08:00:00 UTC.
constexpr std::int64_t first_unix_time = 1'800'000'000;

constexpr std::string_view usual_knobs = R"(
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
NUM_CPUS = 4
MEMORY = 16384
DISK = 100000000
UID_DOMAIN = example.org
FILESYSTEM_DOMAIN = example.org
)";

struct client_request {
  std::string to;
  message content;
  std::uint64_t ticket = 0;
};

}  // namespace

struct scripted_node::scheduler {
  struct stepped : caf::actor_system_config {
    stepped() { set("scheduler.policy", caf::atom("testing")).set("logger.inline-output", true); }
  };

  stepped config;
  caf::actor_system system{config};
  caf::scheduler::test_coordinator& steps =
      dynamic_cast<caf::scheduler::test_coordinator&>(system.scheduler());
  const time_point started = steps.clock().now();
};

class scripted_node::client : public actor {
public:
  explicit client(std::map<std::uint64_t, message>& answers) : answers_(answers) {}

private:
  bool receive(const message& content) override {
    if (const auto* request = content.get<client_request>()) {
      send(local(request->to), request->content, request->ticket);
      last_asked_ = now();
    } else if (content.get<ask_activity>()) {
      actor::answer(asker(), gateway_activity{now() - last_asked_});
    } else if (mail().ticket != 0) {
      answers_.emplace(mail().ticket, content);
    }
    return true;
  }

  std::map<std::uint64_t, message>& answers_;
  time_point last_asked_;
};

scripted_node::scripted_node(std::string_view knobs, std::optional<duration> idle_timeout)
    : settings(config::settings::from_text(std::string(usual_knobs).append(knobs))),
      host([this] { return now(); }),
      scheduler_(std::make_unique<scheduler>()),
      idle_timeout_(idle_timeout) {
  restart();
}

scripted_node::~scripted_node() {
  stage_.reset();
  deliver_all();
  scheduler_->steps.clock().cancel_all();
}

void scripted_node::restart() {
  stage_.reset();
  deliver_all();
  ended.reset();
  stage_ = std::make_unique<node::stage>(scheduler_->system, node_id, static_cast<surroundings&>(*this));
  const node_identity identity{
      .id = node_id,
      .roles = {role::master, role::collector, role::negotiator, role::startd, role::schedd},
      .host = "node.example.org",
      .contact = "<127.0.0.1:9618>",
      .account = "root",
      .has_root = true,
      .collector = {node_id, names::collector},
      .negotiator = {node_id, names::negotiator}};
  std::vector<node::role_recipe> recipes = node::configure_roles(settings, identity, store, host);
  recipes.push_back(node::single_actor_role(role::gateway, names::gateway,
                                            [this] { return std::make_unique<client>(answers_); }));
  const node::supervisor::options chosen{
      idle_timeout_, std::chrono::minutes(1),
      [this](const std::optional<std::string>& failure) { ended = failure.value_or(""); }};
  std::vector<node::named_actor> cast;
  cast.push_back({names::node, std::make_unique<node::supervisor>(*stage_, std::move(recipes), chosen)});
  stage_->start_role(role::master, std::move(cast));
  deliver_all();
}

void scripted_node::deliver_all() {
  while (scheduler_->steps.try_run_once()) {
  }
}

bool scripted_node::step() {
  return scheduler_->steps.try_run_once() || host.step() || (!disk_stalled && store.sync());
}

void scripted_node::settle() {
  pass({});
}

void scripted_node::pass(duration time) {
  run_until([] { return false; }, time);
}

bool scripted_node::run_until(const std::function<bool()>& done, duration limit) {
  auto& clock = scheduler_->steps.clock();
  const time_point end = now() + limit;
  while (!done()) {
    if (step()) continue;
    time_point next = std::min(end, host.next_due().value_or(end));
    if (clock.has_pending_timeout()) next = std::min(next, clock.schedule().begin()->first);
    const bool at_end = now() >= end;
    if (clock.advance_time(std::max(next - now(), duration::zero())) == 0 && at_end) return false;
  }
  return true;
}

time_point scripted_node::now() const {
  return scheduler_->steps.clock().now();
}

std::int64_t scripted_node::unix_time() const {
  return first_unix_time +
         std::chrono::duration_cast<std::chrono::seconds>(now() - scheduler_->started).count();
}

std::uint64_t scripted_node::random() {
  return random_state_ = random_state_ * 6364136223846793005U + 1442695040888963407U;
}

void scripted_node::log(role, std::string_view line) {
  if (std::getenv("TROUPE_TRACE") != nullptr)
    fmt::print(stderr, "{:>6} {}\n", unix_time() - first_unix_time, line);
  log_lines.emplace_back(line);
}

bool scripted_node::passes(const address& to, const envelope& mail) {
  sent_.push_back(mail.content);
  const bool kept = std::ranges::all_of(filters, [&](filter& each) { return each(to, mail); });
  if (std::getenv("TROUPE_TRACE") != nullptr) {
    fmt::print(stderr, "{:>6} {} -> {}: {}{}\n", unix_time() - first_unix_time, mail.from.name, to.name,
               mail.content.type_name(), kept ? "" : " (lost)");
  }
  return kept;
}

message scripted_node::await(const std::function<bool(const message&)>& wanted, const std::type_info& type) {
  std::size_t next = sent_.size();
  const auto found = [&] {
    while (next < sent_.size() && !wanted(sent_[next])) ++next;
    return next < sent_.size();
  };
  if (!run_until(found)) throw std::runtime_error(fmt::format("no {} was sent within a day", type.name()));
  return sent_[next];
}

std::uint64_t scripted_node::ask(const std::string& name, message request) {
  stage_->post(names::gateway, client_request{name, std::move(request), ++last_ticket_});
  return last_ticket_;
}

const message* scripted_node::answer(std::uint64_t ticket) const {
  const auto found = answers_.find(ticket);
  return found == answers_.end() ? nullptr : &found->second;
}

void scripted_node::crash_store(unsynced commits) {
  if (commits == unsynced::written) {
    store.crash_after_writing();
  } else {
    store.crash();
  }
}

void scripted_node::crash(role which, unsynced commits) {
  stage_->end_role(which);
  if (which == role::schedd) crash_store(commits);
}

void scripted_node::cut_power(unsynced commits) {
  crash_store(commits);
  host.cut_power();
  restart();
}

void scripted_node::stop() {
  stage_->post(names::node, stop_node{"the test says so"});
  run_until([&] { return ended.has_value(); });
}

std::size_t scripted_node::actors_named(std::string_view prefix) const {
  return static_cast<std::size_t>(std::ranges::count_if(
      stage_->names(), [&](const std::string& name) { return name.starts_with(prefix); }));
}

}  // namespace troupe::testing
