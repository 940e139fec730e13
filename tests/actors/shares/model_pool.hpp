#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>

#include "actors/shares/cycle.hpp"

namespace troupe::testing {

namespace shares = actors::shares;

/// A sanitized program is too slow for all of a property's seeds.
inline unsigned seeds_out_of(unsigned all) {
  return std::getenv("TROUPE_SANITIZED") == nullptr ? all : all / 10;
}

/// "Name = value; ..." over `base`.
inline classad::ad with_attributes(classad::ad base, std::string_view text) {
  for (const std::string& each : split_list(text, ";")) {
    const auto equals = each.find('=');
    base.set(trim(std::string_view(each).substr(0, equals)), classad::parse_expr(each.substr(equals + 1)));
  }
  return base;
}

inline classad::ad job_ad(std::string_view attributes) {
  return with_attributes({{"Requirements", true}, {"RequestCpus", 1}, {"RequestMemory", 128}}, attributes);
}

/// A snapshot that plays the machines' and the submitters' part between cycles.
struct model_pool {
  explicit model_pool(std::string_view knobs = "") : rules(config::settings::from_text(knobs)) {}

  void add_machine(std::int64_t cpus, std::string_view attributes = "") {
    const std::string name = fmt::format("m{}", state.offers.size());
    classad::ad slot{{"Name", name},          {"Requirements", true},           {"Rank", 0},
                     {"TotalSlotCpus", cpus}, {"TotalSlotMemory", 1024 * cpus}, {"TotalSlotDisk", 1'000'000}};
    actors::set_resources(slot, {cpus, 1024 * cpus, 1'000'000});
    state.offers.push_back({{name, "machine"}, with_attributes(slot, attributes)});
  }

  shares::submitter& user(const std::string& name) {
    const auto found = std::ranges::find(state.submitters, name + "@localdomain", &shares::submitter::name);
    if (found != state.submitters.end()) return *found;
    return state.submitters.emplace_back(shares::submitter{{"queue", name}, name + "@localdomain"});
  }

  void submit(const std::string& name, std::int64_t count, std::string_view attributes = "") {
    const std::uint64_t id = std::hash<std::string_view>{}(attributes);
    user(name).requests.push_back({id, actors::share(job_ad(attributes)), count});
  }

  /// Runs a cycle, and turns its matches into claims.
  const shares::outcome& cycle(bool with_log = false) {
    last = shares::run_cycle(rules, state, with_log);
    state.carried = last.carried;
    for (const shares::match& each : last.matches) {
      shares::submitter& holder = state.submitters[each.submitter];
      shares::offer& machine = state.offers[each.offer];
      holder.claims.add({++claims_made, machine.machine, each.share, each.weight, each.limits});
      actors::set_resources(machine.ad, actors::resources_of(machine.ad) -= each.share);
      const auto request = std::ranges::find_if(
          holder.requests, [&](const auto& wanted) { return wanted.id == each.request; });
      if (--request->count == 0) holder.requests.erase(request);
    }
    return last;
  }

  void end_claim(actors::claim_id id) {
    for (shares::submitter& holder : state.submitters) {
      const auto claim = std::ranges::find(holder.claims, id, &shares::held_claim::id);
      if (claim == holder.claims.end()) continue;
      shares::offer& machine = *std::ranges::find(state.offers, claim->machine, &shares::offer::machine);
      actors::set_resources(machine.ad, actors::resources_of(machine.ad) += claim->size);
      holder.claims.remove(*claim);
    }
  }

  /// Ends one recalled claim after each cycle, until two cycles in a row recall none or `most` have ended.
  /// Returns how many did.
  int settle(int most = 1000) {
    int ended = 0;
    while (ended < most && !(cycle().recalls.empty() && cycle().recalls.empty())) {
      end_claim(last.recalls.front().claim);
      ++ended;
    }
    return ended;
  }

  double usage(const std::string& name) {
    double sum = 0;
    for (const shares::held_claim& claim : user(name).claims) sum += claim.weight;
    return sum;
  }

  /// Each user's usage, in the order of their first mention.
  std::string running() {
    std::string text;
    for (const auto& each : state.submitters) text += fmt::format(" {:g}", usage(each.where.name));
    return text.substr(1);
  }

  std::string running_after_cycle() {
    cycle();
    return running();
  }

  shares::policy rules;
  shares::snapshot state{.now = 1'000'000};
  shares::outcome last;
  actors::claim_id claims_made = 0;
};

}  // namespace troupe::testing
