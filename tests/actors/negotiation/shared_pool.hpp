#pragma once

#include <fmt/format.h>

#include "actors/protocol/share_messages.hpp"
#include "tests/kit/pool.hpp"

namespace troupe::testing {

/// A pool whose jobs run for a day unless a test says otherwise.
class shared_pool : public pool {
public:
  explicit shared_pool(std::string_view knobs = "") : pool(knobs) { host.usual.runs_for = 24h; }

  /// `account` is "user" or "group.user".
  int submit_as(std::string_view account, int count, std::string_view more = "") {
    return submit(fmt::format("+AccountingGroup = \"{}\"\n{}\nqueue {}", account, more, count));
  }

  /// How many jobs each account runs, once all has settled: "ann=3 bob=1".
  std::string running() {
    settle();
    std::map<std::string, int> counts;
    for (const classad::ad& ad : queue()) {
      if (ad.integer("JobStatus") == 2) ++counts[ad.string("AccountingGroup").value_or("")];
    }
    std::string text;
    for (const auto& [name, count] : counts)
      text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, count);
    return text;
  }

  /// The most jobs that run at one time while `time` passes.
  std::size_t peak_during(actors::duration time) {
    std::size_t peak = 0;
    const auto watch = [&] {
      peak = std::max(peak, host.running());
      return false;
    };
    run_until(watch, time);
    return peak;
  }

  void set(actors::account_action action, const std::string& account, double value, std::int64_t lease = 0) {
    call<actors::account_changed>(actors::change_account{action, account + "@example.org", value, lease},
                                  actors::names::accountant);
  }

  classad::ad account(const std::string& name) {
    for (const auto& ad :
         call<actors::accounts_found>(actors::find_accounts{}, actors::names::accountant).accounts) {
      if (ad->string("Name") == name + "@example.org") return *ad;
    }
    return {};
  }

  actors::job_explained why(std::string_view id) {
    settle();
    const classad::ad ad = job(id);
    return call<actors::job_explained>(
        actors::explain_job{ad.string("AccountingGroup").value() + "@example.org", actors::share(ad)},
        actors::names::negotiator);
  }

  /// The lines of the logs that hold any of the `parts`.
  std::vector<std::string> logged(std::initializer_list<std::string_view> parts) const {
    std::vector<std::string> found;
    std::ranges::copy_if(log_lines, std::back_inserter(found), [&](const std::string& line) {
      return std::ranges::any_of(parts,
                                 [&](std::string_view part) { return line.find(part) != std::string::npos; });
    });
    return found;
  }
};

}  // namespace troupe::testing
