#include "tests/kit/scripted_node.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "actors/node/id_role.hpp"
#include "actors/node/presence.hpp"
#include "actors/node/supervisor.hpp"

namespace troupe::testing {

using namespace actors;

namespace {

constexpr std::string_view usual_knobs = R"(
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
NUM_CPUS = 4
MEMORY = 16384
DISK = 100000000
UID_DOMAIN = example.org
FILESYSTEM_DOMAIN = example.org
)";

const bool is_tracing = std::getenv("TROUPE_TRACE") != nullptr;

struct client_request {
  address to;
  message content;
  std::uint64_t ticket = 0;
};

}  // namespace

class scripted_node::client : public actor {
public:
  explicit client(std::map<std::uint64_t, message>& answers) : answers_(answers) {}

private:
  bool receive(const message& content) override {
    if (const auto* request = content.get<client_request>()) {
      send(request->to, request->content, request->ticket);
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
      host([this] { return place_.runs_on->now(); }),
      own_world_(std::make_unique<simulation>()),
      place_{*own_world_, lone_node},
      idle_timeout_(idle_timeout) {
  place_.world.parts.push_back(this);
  restart();
}

scripted_node::scripted_node(const placement& place, std::string_view knobs)
    : settings(config::settings::from_text(std::string(usual_knobs).append(knobs))),
      host([this] { return place_.runs_on->now(); }),
      place_(place) {
  place_.world.parts.push_back(this);
  restart();
}

scripted_node::~scripted_node() {
  end_process();
  std::erase(place_.world.parts, static_cast<part*>(this));
}

void scripted_node::end_process() {
  stage_.reset();
  freeze(false);
  place_.runs_on->run_all();
}

void scripted_node::restart() {
  end_process();
  ended.reset();
  surroundings& outside = *this;
  stage_ = std::make_unique<node::stage>(place_.runs_on->system(), id(), outside);
  node::node_setup setup{settings, store, outside};
  setup.identity = {.id = id(),
                    .roles = {role::master, role::collector, role::negotiator, role::startd, role::schedd},
                    .host = (own_world_ ? "node" : id()) + ".example.org",
                    .contact = "<127.0.0.1:9618>",
                    .account = "root",
                    .has_root = true,
                    .collector = {id(), names::collector},
                    .negotiator = {id(), names::negotiator}};
  if (place_.join) place_.join(setup);
  std::vector<node::role_recipe> recipes = node::configure_roles(settings, setup.identity, store, host);
  recipes.insert(recipes.end(), setup.recipes.begin(), setup.recipes.end());
  node::add_id_service(setup, recipes);
  recipes.push_back(node::single_actor_role(role::gateway, names::gateway,
                                            [this] { return std::make_unique<client>(answers_); }));
  node::supervisor::options chosen{
      idle_timeout_, std::chrono::minutes(1),
      [this](const std::optional<std::string>& failure) { ended = failure.value_or(""); }};
  if (settings.defined("CONDOR_VIEW_HOST"))
    chosen.shown = node::configure_presence(settings, setup.identity, unix_time());
  chosen.restarts = {&host, std::exchange(estates_, {}).value_or(node::estates{}),
                     [this] { stage_->post(names::node, node::successor_checked{}); },
                     [this](node::estates left) { estates_ = std::move(left); }};
  std::vector<node::named_actor> cast;
  cast.push_back({names::node, std::make_unique<node::supervisor>(*stage_, std::move(recipes), chosen)});
  stage_->start_role(role::master, std::move(cast));
  place_.runs_on->run_all();
  host.end_detached_keepers();
}

bool scripted_node::step() {
  return place_.world.step();
}

bool scripted_node::step_outside() {
  if (host.step()) return true;
  if (disk_stalled || place_.runs_on->frozen || !store.has_waiting()) return false;
  if (!disk_due_) disk_due_ = now() + place_.world.chance.up_to(disk_delay);
  if (*disk_due_ > now()) return false;
  disk_due_.reset();
  return store.sync();
}

std::optional<time_point> scripted_node::next_due() const {
  std::optional<time_point> due = host.next_due();
  if (due) due = place_.runs_on->true_time(*due);
  if (disk_due_ && *disk_due_ > now() && (!due || *disk_due_ < *due)) due = disk_due_;
  return due;
}

void scripted_node::settle() {
  pass({});
}

void scripted_node::pass(duration time) {
  run_until([] { return false; }, time);
}

bool scripted_node::run_until(const std::function<bool()>& done, duration limit) {
  return place_.world.run_until(done, limit);
}

time_point scripted_node::now() const {
  return place_.world.now();
}

std::int64_t scripted_node::unix_time() const {
  return place_.world.unix_time() + wall_clock_error.count();
}

std::uint64_t scripted_node::random() {
  return place_.world.random();
}

void scripted_node::trace(std::string_view line) const {
  fmt::print(stderr, "{:>6} {}{}\n", place_.world.seconds_passed(), own_world_ ? "" : id() + ": ", line);
}

void scripted_node::log(role, std::string_view line) {
  if (is_tracing) trace(line);
  if (on_log) on_log(line);
  if (remembers) log_lines.emplace_back(line);
}

bool scripted_node::logged(std::string_view text) const {
  return std::ranges::any_of(log_lines,
                             [&](const std::string& line) { return line.find(text) != std::string::npos; });
}

bool scripted_node::passes(const address& to, const envelope& mail) {
  if (remembers) sent_.push_back(mail.content);
  const bool kept = std::ranges::all_of(filters, [&](filter& each) { return each(to, mail); });
  if (is_tracing) {
    trace(fmt::format("{} -> {}{}: {}{}", mail.from.name, to.name, to.node == id() ? "" : " on " + to.node,
                      mail.content.type_name(), kept ? "" : " (lost)"));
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
  return ask(address{id(), name}, std::move(request));
}

std::uint64_t scripted_node::ask(const address& to, message request) {
  stage_->post(names::gateway, client_request{to, std::move(request), ++last_ticket_});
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
  power_off(commits);
  restart();
}

void scripted_node::power_off(unsynced commits) {
  host.cut_power();
  if (place_.unplug) place_.unplug();
  kill(commits);
}

void scripted_node::kill(unsynced commits) {
  crash_store(commits);
  end_process();
  estates_.reset();
  host.end_detached_keepers();
}

void scripted_node::begin_stop() {
  stage_->post(names::node, stop_node{"the test says so"});
}

void scripted_node::begin_upgrade() {
  stage_->post(names::node, node_order{.what = node_order::kind::restart, .by = "the test"});
}

void scripted_node::stop() {
  begin_stop();
  run_until([&] { return ended.has_value(); });
}

std::size_t scripted_node::actors_named(std::string_view prefix) const {
  return static_cast<std::size_t>(std::ranges::count_if(
      stage_->names(), [&](const std::string& name) { return name.starts_with(prefix); }));
}

}  // namespace troupe::testing
