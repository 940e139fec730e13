// Measures the collector, the negotiator and a group while a pool fills, turns over and is listed, and the
// memory that they hold. Machines, queue servers and the accountant are played here. Each claim is reported
// on its own and no two reports share a cycle, which is the manager's worst case. Usage: manager_bench [SLOTS
// [NODES]]

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <random>
#include <stdexcept>

#include "actors/manager/collector.hpp"
#include "actors/manager/negotiator.hpp"
#include "runtime/system/text.hpp"
#include "tests/bench/harness/harness.hpp"
#include "tests/bench/manager/timed_stage.hpp"

namespace {

using namespace troupe;
using namespace troupe::actors;
using namespace std::chrono_literals;

constexpr int users = 10;
constexpr int most_nodes = 2000;
/// The negotiator rests after a cycle for which it has listed many machines anew.
constexpr auto longest_rest = most_nodes * 10us;
constexpr std::int64_t mib_per_cpu = 2048;
const address collector_address{"manager", names::collector};
const address negotiator_address{"manager", names::negotiator};

std::size_t heap_bytes() {
  const struct mallinfo2 heap = ::mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

class played_pool {
public:
  played_pool(int nodes, int cpus)
      : cpus_(cpus), machines_(nodes), stage_("manager", std::bind_front(&played_pool::receive, this)) {
    running_.reserve(static_cast<std::size_t>(nodes) * cpus);
    for (const std::int64_t memory : {1024, 2048}) {
      const classad::expr wants = classad::parse_expr(
          R"(TARGET.Arch == "X86_64" && TARGET.OpSys == "LINUX" && TARGET.Memory >= RequestMemory)");
      requests_.push_back({static_cast<std::uint64_t>(memory),
                           share({{"Requirements", wants}, {"RequestMemory", memory}}), 10'000'000});
    }
    stage_.add(names::collector, std::make_unique<manager::collector>());
    stage_.add(names::negotiator, std::make_unique<manager::negotiator>(manager::negotiator_settings(
                                      config::settings::from_text(""), {.collector = collector_address})));
    stage_.post(negotiator_address, {manager::roll_loaded{}});
    stage_.settle(0s);
  }

  void join(int node) {
    machine_report report{.complete = true};
    for (int index = 0; index < 60; ++index)
      report.common.set(fmt::format("Fact{}", index), fmt::format("one of the facts of machine {}", node));
    report.common.update(
        {{"MyType", "Machine"}, {"Arch", "X86_64"}, {"OpSys", "LINUX"}, {"Requirements", true}});
    report.offer.set = {{"Name", fmt::format("slot1@node{:05}.example.org", node)}, {"TotalSlotCpus", cpus_}};
    report_machine(node, std::move(report));
    stage_.settle(longest_rest);
  }

  /// As one command, so that the first user does not take all.
  void submit() {
    for (int user = 0; user < users; ++user)
      report_demand(user, {.complete = true, .commands = {{1, users}}});
  }

  void open_granted_claims() {
    for (; !granted_.empty(); granted_.pop_front()) {
      const granted_claim next = granted_.front();
      const int node = std::stoi(next.terms.machine.node);
      require(++machines_[node].claims <= cpus_, "a core was granted twice");
      running_.push_back({next.terms.claim, next.user, node});
      if (next.completes != 0) submitters_[next.user].last_grant = next.completes;
      report_demand(next.user, {.opened = {next.terms}});
      report_machine(
          node, {.slots = {{next.terms.claim, {slot_ad(running_.back())}}}, .settled = {next.terms.claim}});
    }
  }

  void replace_a_claim() {
    std::swap(running_[dice_() % running_.size()], running_.back());
    const running_claim ended = running_.back();
    running_.pop_back();
    --machines_[ended.node].claims;
    report_demand(ended.user, {.closed = {ended.id}});
    report_machine(ended.node, {.slots_gone = {ended.id}});
    open_granted_claims();
  }

  /// What is repeated at every `report_interval`.
  void repeat_reports() {
    stage_.settle(report_interval);
    for (int node = 0; node < std::ssize(machines_); ++node) report_machine(node, {});
    for (int user = 0; user < users; ++user) {
      submitter_demand all{.complete = true};
      for (const running_claim& each : running_) {
        if (each.user == user) all.opened.push_back({each.id, 0, machine_address(each.node), 1, 1024, 1});
      }
      report_demand(user, std::move(all));
    }
  }

  std::size_t list() {
    stage_.post(collector_address, {list_ads{"Machine"}, {"manager", names::gateway}});
    stage_.settle(0s);
    return listed_;
  }

  std::size_t running() const { return running_.size(); }
  testing::timed_stage::cost take_cost() { return stage_.take_cost(); }

private:
  struct machine_state {
    std::uint64_t reports = 0;
    std::int64_t claims = 0;
    std::int64_t slots_made = 0;
  };
  struct submitter_state {
    std::uint64_t reports = 0;
    std::uint64_t last_grant = 0;
  };
  struct granted_claim {
    grant terms;
    int user = 0;
    /// The id of its `claims_granted`, if it is the last of them.
    std::uint64_t completes = 0;
  };
  struct running_claim {
    claim_id id = 0;
    int user = 0;
    int node = 0;
  };

  static address machine_address(int node) { return {fmt::format("{:032}", node), names::machine}; }
  static std::string user_name(int user) { return fmt::format("user{}@submit.example.org", user); }

  /// The attributes that a dynamic slot with a running job has of its own.
  classad::ad slot_ad(const running_claim& claim) {
    const std::int64_t number = ++machines_[claim.node].slots_made;
    classad::ad slot{{"Name", fmt::format("slot1_{}@node{:05}.example.org", number, claim.node)},
                     {"SlotType", "Dynamic"},
                     {"State", "Claimed"},
                     {"Activity", "Busy"},
                     {"RemoteOwner", user_name(claim.user)},
                     {"RemoteUser", user_name(claim.user)},
                     {"TroupeClaim", claim.id},
                     {"JobId", fmt::format("1.{}", number)},
                     {"GlobalJobId", fmt::format("submit.example.org#1.{}#1800000000", number)}};
    for (const char* amount : {"Cpus", "Memory", "Disk", "TotalSlotCpus", "TotalSlotMemory", "TotalSlotDisk",
                               "DynamicSlot", "DSlotId", "EnteredCurrentState", "EnteredCurrentActivity",
                               "CurrentRank", "LoadAvg", "CondorLoadAvg", "JobStart", "MaxJobRetirementTime"})
      slot.set(amount, 1);
    return slot;
  }

  void report_machine(int node, machine_report report) {
    const std::int64_t free = cpus_ - machines_[node].claims;
    report.number = ++machines_[node].reports;
    set_resources(report.offer.set, {free, free * mib_per_cpu, free * 1'000'000});
    report.offer.set.update({{"TotalSlotMemory", cpus_ * mib_per_cpu}, {"TotalSlotDisk", cpus_ * 1'000'000}});
    stage_.post(collector_address, {std::move(report), machine_address(node)});
    stage_.settle(10us);
  }

  void report_demand(int user, submitter_demand report) {
    report.name = user_name(user);
    report.requests = requests_;
    report.attributes = {"ConcurrencyLimits"};
    report.number = ++submitters_[user].reports;
    report.last_grant = submitters_[user].last_grant;
    stage_.post(negotiator_address, {std::move(report), {"queue", std::to_string(user)}});
    stage_.settle(10us);
  }

  void receive(const address& to, const envelope& mail) {
    if (const auto* asked = mail.content.get<manager::find_standings>()) {
      stage_.post(mail.from,
                  {manager::standings_found{std::vector(asked->names.size(), manager::standing{500})}});
    } else if (const auto* given = mail.content.get<claims_granted>()) {
      for (const grant& each : given->grants)
        granted_.push_back({each, std::stoi(to.name), &each == &given->grants.back() ? given->id : 0});
    } else if (const auto* found = mail.content.get<ads_found>()) {
      listed_ = found->ads.size();
    }
  }

  std::int64_t cpus_;
  std::vector<machine_state> machines_;
  std::array<submitter_state, users> submitters_;
  std::vector<job_request> requests_;
  std::deque<granted_claim> granted_;
  std::vector<running_claim> running_;
  std::size_t listed_ = 0;
  std::mt19937_64 dice_{2};
  testing::timed_stage stage_;
};

/// Returns the seconds that filling the pool took.
double measure_manager(int nodes, int cpus) {
  const std::size_t slots = static_cast<std::size_t>(nodes) * cpus;
  played_pool pool(nodes, cpus);
  const std::size_t empty = heap_bytes();
  const auto report = [&](const char* work, std::size_t count) {
    require(pool.running() == slots, "the pool is not full");
    const auto [seconds, longest] = pool.take_cost();
    fmt::print("  {}: {:.3f} s, {:.1f} us for each; longest message {:.1f} ms\n", work, seconds,
               1e6 * seconds / static_cast<double>(count), 1e3 * longest);
    return seconds;
  };
  fmt::print("{} slots on {} nodes, for {} users\n", slots, nodes, users);

  // Half of the nodes are granted in one cycle, and the others as they join.
  for (int node = 0; node < nodes; ++node) {
    if (node == nodes / 2) pool.submit();
    pool.join(node);
    if (node >= nodes / 2) pool.open_granted_claims();
  }
  const double filling = report("claiming every slot", slots);
  fmt::print("  memory: {:.2f} KiB for each slot\n",
             static_cast<double>(heap_bytes() - empty) / 1024 / static_cast<double>(slots));

  const std::size_t turnover = std::min<std::size_t>(slots / 4 + 1, 2000);
  for (std::size_t count = 0; count < turnover; ++count) pool.replace_a_claim();
  report("ending claims and matching their cores", turnover);
  pool.repeat_reports();
  report("repeating the reports of all slots, as every minute", slots);
  require(pool.list() == slots + nodes, "the collector does not list every slot");
  report("listing all slots", slots);
  return filling;
}

}  // namespace

void troupe::testing::run_benchmark(const std::vector<std::string>& words) {
  const std::int64_t slots = words.empty() ? 200'000 : to_integer(words[0]).value_or(0);
  const std::int64_t nodes = words.size() < 2 ? 1000 : to_integer(words[1]).value_or(0);
  if (words.size() > 2 || nodes < 10 || nodes > most_nodes || slots < nodes || slots > 2'000'000)
    throw std::invalid_argument(
        "usage: manager_bench [SLOTS [NODES]], with at most 2000000 slots on 10 to 2000 nodes");
  const double tenth = measure_manager(static_cast<int>(nodes / 10), static_cast<int>(slots / nodes));
  const double whole = measure_manager(static_cast<int>(nodes), static_cast<int>(slots / nodes));
  fmt::print("the larger pool takes {:.1f} times as long to fill\n", whole / tenth);
}
