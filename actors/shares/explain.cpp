#include "actors/shares/explain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/shares/internal/exclusion.hpp"
#include "actors/shares/internal/ledger.hpp"
#include "actors/shares/internal/shortage.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::shares {

namespace {

constexpr std::size_t most_users_shown = 5;

bool stands_for(const job_request& request, const classad::ad& job) {
  return std::ranges::all_of(request.ad->flattened(), [&](const classad::attribute& each) {
    const classad::expr* own = job.find(each.name);
    return own && *own == each.expr;
  });
}

/// Finds the job's request among its submitter's, or adds one at the end.
job_request enter_job(snapshot& pool, const policy& rules, std::string_view name, const classad::ad& job) {
  for (const submitter& each : pool.submitters) {
    if (each.name != name) continue;
    const auto found =
        std::ranges::find_if(each.requests, [&](const auto& request) { return stands_for(request, job); });
    if (found != each.requests.end()) return {found->id, share(job), found->count};
  }
  auto own = std::ranges::find(pool.submitters, name, &submitter::name);
  if (own == pool.submitters.end()) {
    own = pool.submitters.insert(
        own, {.name = std::string(name), .priority = best_priority * rules.priority_factor(name)});
  }
  return own->requests.emplace_back(job_request{0, share(job), 1});
}

/// Puts the questions in the order in which the answers are of most use: could it ever run, and then why not
/// now.
class hearing {
public:
  hearing(const policy& rules, const snapshot& pool, std::string_view name, job_request request)
      : pool_(pool),
        request_(std::move(request)),
        books_(rules, pool, /*every_group=*/false),
        sale_(rules, pool),
        asker_(books_.find_party(name).value_or(0)),
        reports_(books_.allocate_and_report()) {}

  explanation conclude() {
    const std::vector<fit> ways = survey();
    if (ways.empty()) return explain_exclusion(sale_, *request_.ad, pool_.now);
    const auto ever = [&](const fit& terms) { return !books_.check_alone(cost_of(terms)); };
    const auto now = [&](const fit& terms) { return !books_.check(cost_of(terms)); };
    const auto own_hold = std::ranges::find_if(pool_.carried.holds, [&](const hold& each) {
      return each.submitter == asker().who->name && each.request == request_.id;
    });
    if (const auto possible = std::ranges::find_if(ways, ever); possible == ways.end()) {
      blame_ledger(*books_.check_alone(cost_of(ways.front())), /*for_ever=*/true);
    } else if (own_hold != pool_.carried.holds.end()) {
      describe_hold(*own_hold);
    } else if (std::ranges::none_of(ways, now)) {
      blame_ledger(*books_.check(cost_of(*possible)), /*for_ever=*/false);
    } else if (const candidate* free = sale_.best(request_, now)) {
      describe_free_room(free->stall);
    } else {
      blame_others();
    }
    describe_standing();
    return std::move(told_);
  }

private:
  const party& asker() const { return books_.parties[asker_]; }
  charge cost_of(const fit& terms) const { return {asker_, terms.weight, terms.limits}; }
  std::string name_of(std::size_t stall) const {
    return pool_.offers[sale_.offer_of(stall)]
        .ad.string(attr::name)
        .value_or(pool_.offers[sale_.offer_of(stall)].machine.node);
  }
  template <class... Arguments>
  void note(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    told_.evidence.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  /// What the job would take of each machine that could run it.
  std::vector<fit> survey() {
    std::vector<fit> ways;
    std::vector<const classad::ad*> machines;
    std::size_t with_room = 0;
    suitable_.resize(sale_.size());
    for (std::size_t stall = 0; stall < suitable_.size(); ++stall) {
      auto terms = sale_.judge(*request_.ad, sale_.emptied(stall));
      if (!terms) continue;
      suitable_[stall] = true;
      machines.push_back(&sale_.at(stall).ad);
      ways.push_back(std::move(*terms));
      with_room += sale_.judge(*request_.ad, sale_.at(stall).ad) ? 1 : 0;
    }
    note("Of {}, {} could run the job, and {} {} room for it now.", count_of(suitable_.size(), "machine"),
         ways.size(), with_room, with_room == 1 ? "has" : "have");
    for (const std::string& each : describe_busy_resources(machines, *request_.ad, pool_.now))
      note("{}", each);
    return ways;
  }

  /// Lists who holds the most weight in the claims that `counts`, and returns their names.
  template <class Filter>
  std::vector<std::string> list_holders(Filter counts) {
    std::map<std::size_t, double> held;
    for (std::size_t index = 0; index < pool_.submitters.size(); ++index) {
      const std::size_t party = books_.party_of[index];
      for (const held_claim& claim : pool_.submitters[index].claims) {
        if (counts(party, claim)) held[party] += claim.weight;
      }
    }
    std::vector<std::pair<std::size_t, double>> ranked(held.begin(), held.end());
    std::ranges::stable_sort(ranked, std::greater<>(), [](const auto& each) { return each.second; });
    ranked.resize(std::min(ranked.size(), most_users_shown));
    std::vector<std::string> names;
    if (!ranked.empty()) note("In its way are the claims of:");
    for (const auto& [party, weight] : ranked) {
      const submitter& who = *books_.parties[party].who;
      note("  {:>6g}  {}, with priority {:.2f}", weight, who.name, who.priority);
      names.push_back(who.name);
    }
    return names;
  }

  void blame_ledger(const blocker& blocked, bool for_ever) {
    told_.stuck = for_ever;
    const double needed = (for_ever ? 0 : blocked.used) + blocked.wanted;
    const std::string_view or_wait = for_ever ? "Request less" : "Wait for one of those jobs to end";
    if (blocked.cause == obstacle::ceiling) {
      const std::string& name = asker().who->name;
      told_.summary =
          fmt::format("{} has reached its ceiling: it holds {:g} of {:g}.", name, blocked.used, blocked.most);
      told_.remedy = fmt::format("{} an admin to raise the ceiling: condor_userprio -setceiling {} {:g}",
                                 for_ever ? "Ask" : "Wait for one of its jobs to end, or ask", name,
                                 blocked.used + blocked.wanted);
      return;
    }
    std::string what;
    std::string change;
    if (blocked.cause == obstacle::quota) {
      const group_rules& group = *books_.branches[blocked.index].rules;
      what = "quota of group " + group.name;
      change = fmt::format(
          "raise GROUP_QUOTA_{}{} so that the group has {:g}, or set GROUP_ACCEPT_SURPLUS_{} = true",
          group.fraction > 0 ? "DYNAMIC_" : "", group.name, needed, group.name);
    } else {
      what = fmt::format("concurrency limit {}", blocked.limit);
      change = fmt::format("set {}_LIMIT to {:g} or more", to_upper(blocked.limit), needed);
    }
    told_.remedy = fmt::format("{}, or ask an admin to {}.", or_wait, change);
    if (for_ever) {
      told_.summary = fmt::format("The job can never start: it needs {:g}, and the whole {} is {:g}.",
                                  blocked.wanted, what, blocked.most);
      return;
    }
    told_.summary = fmt::format("The job waits for the {}: {:g} of {:g} are in use, and it needs {:g}.", what,
                                blocked.used, blocked.most, blocked.wanted);
    list_holders([&](std::size_t party, const held_claim& claim) {
      return books_.relieves({party, claim.weight, claim.limits}, blocked);
    });
  }

  void describe_hold(const hold& held) {
    const auto stall = sale_.find_stall(held.machine);
    told_.summary =
        fmt::format("The job is first in line, and {} is held for it until {}.",
                    stall ? name_of(*stall) : held.machine.node,
                    held.yielding.empty() ? "a preempted job has left" : "enough running jobs have ended");
    list_holders([&](std::size_t, const held_claim& claim) { return claim.machine == held.machine; });
  }

  void describe_free_room(std::size_t stall) {
    const address& machine = pool_.offers[sale_.offer_of(stall)].machine;
    const auto held = std::ranges::find(pool_.carried.holds, machine, &hold::machine);
    if (held == pool_.carried.holds.end()) {
      told_.summary = fmt::format(
          "The job can start: {} has room for it, and the next cycle will match it or a job ahead of it.",
          name_of(stall));
      return;
    }
    told_.summary = fmt::format("The room on {} is held for a job of {} that is first in line.",
                                name_of(stall), held->submitter);
    told_.remedy = "Wait until that job has started, or add a machine.";
  }

  void blame_others() {
    const std::vector<std::string> holders = list_holders([&](std::size_t, const held_claim& claim) {
      const auto stall = sale_.find_stall(claim.machine);
      return stall && suitable_[*stall];
    });
    std::vector<turn> ahead;
    const turn own = books_.turn_of(asker_, asker().usage);
    for (std::size_t index = 0; index < books_.parties.size(); ++index) {
      const party& other = books_.parties[index];
      const turn place = books_.turn_of(index, other.usage);
      if (other.branch == asker().branch && !other.lines.empty() && place < own) ahead.push_back(place);
    }
    std::ranges::sort(ahead);
    told_.summary = "The machines that could run the job are busy";
    if (!holders.empty()) told_.summary += fmt::format(" with jobs of {}", fmt::join(holders, ", "));
    if (!ahead.empty()) {
      told_.summary += fmt::format(", and it is behind {}", count_of(ahead.size(), "other user"));
      note("Ahead of it wait:");
    }
    told_.summary += '.';
    ahead.resize(std::min(ahead.size(), most_users_shown));
    for (const turn& place : ahead) {
      const party& other = books_.parties[std::get<3>(place)];
      note("  {}, who holds {:g}, with priority {:.2f}", other.who->name, other.usage, other.who->priority);
    }
    told_.remedy = "Wait for running jobs to end, or add a machine. A smaller request may fit sooner.";
    std::int64_t before = 0;
    for (const line& each : asker().lines) {
      if (each.request->id == request_.id) break;
      before += each.left;
    }
    if (before == 0) return;
    note("{} of its own submitter's jobs come first.", before);
    told_.remedy += " condor_prio moves it ahead of its submitter's other jobs.";
  }

  void describe_standing() {
    note("{} holds {:g}, with priority {:.2f}.", asker().who->name, asker().usage, asker().who->priority);
    const branch& group = books_.branches[asker().branch];
    if (group.rules->end == 1) return;  // The root, of a pool without groups.
    const group_report& report = reports_[asker().branch];
    note("Group {} has quota {:g}, demand {:g}, allocation {:g} and usage {:g}.", group.rules->name,
         report.quota, report.demand, report.allocation, report.usage);
  }

  const snapshot& pool_;
  job_request request_;
  ledger books_;
  market sale_;
  std::size_t asker_;
  std::vector<group_report> reports_;
  /// For each stall, whether it could run the job.
  std::vector<bool> suitable_;
  explanation told_;
};

}  // namespace

explanation explain(const policy& rules, const snapshot& pool, std::string_view submitter,
                    const classad::ad& job) {
  if (pool.offers.empty()) {
    return {"The pool has no machines.", {}, "Start a node whose DAEMON_LIST has STARTD.", /*stuck=*/true};
  }
  snapshot with_job = pool;
  job_request request = enter_job(with_job, rules, submitter, job);
  return hearing(rules, with_job, submitter, std::move(request)).conclude();
}

}  // namespace troupe::actors::shares
