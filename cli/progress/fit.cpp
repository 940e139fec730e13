#include "cli/progress/fit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/resources.hpp"
#include "actors/shares/clauses.hpp"
#include "cli/output/terminal.hpp"
#include "cli/progress/outlook.hpp"
#include "cli/progress/tally.hpp"
#include "cli/progress/wording.hpp"
#include "runtime/submit/container_request.hpp"
#include "runtime/submit/universe.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli::progress {

namespace {

using actors::shares::read_by;
using actors::shares::requirements_of;
using name_list = std::vector<classad::name>;

bool lists(const name_list& names, const classad::name& wanted) {
  return std::ranges::find(names, wanted) != names.end();
}

std::string expr_text(const classad::expr& shown) {
  return excerpt(to_string(shown, classad::syntax::old_style), 200);
}

/// " (the machine has Arch = "X86_64", no HasJava)": what `other` offers for the names that a clause reads.
std::string facts_text(const name_list& names, const classad::ad& other, std::string_view who) {
  constexpr std::size_t most = 4;
  std::vector<std::string> facts;
  for (const classad::name& each : names) {
    const classad::value found = other.evaluate(each);
    facts.push_back(found.is_undefined() ? "no " + each.text() : each.text() + " = " + expr_text(found));
  }
  std::ranges::sort(facts);
  facts.resize(std::min(facts.size(), most));
  return facts.empty() ? "" : fmt::format(" ({} has {})", who, fmt::join(facts, ", "));
}

/// Compares one job with one machine. Each remedy is applied at once, so that an obstacle is not found again
/// in the clauses that follow from it.
class comparison {
public:
  comparison(classad::ad job, const classad::ad& machine, bool personal, std::int64_t now)
      : job_(std::move(job)),
        machine_(machine),
        now_(now),
        personal_(personal),
        who_(personal ? "this machine" : printable(machine.string(attr::machine).value_or("the machine"))) {}

  void check_requests() {
    check_request("Cpus", 0);
    check_request("Memory", 1024);
    check_request("Disk", 1);
    for (const std::string& resource : actors::named_resources_of(machine_)) {
      if (job_.evaluate("Request" + resource, &machine_, now_).is_undefined()) continue;
      check_request(resource, 0);
      check_devices(resource);
    }
    // What the machine does not carve counts only where Requirements test it.
    for (const classad::name& tested : closure_of(job_, std::array{attr::requirements}).target) {
      if (tested == attr::cpus || tested == attr::memory || tested == attr::disk) continue;
      const std::string& name = tested.text();
      const std::string resource = istarts_with(name, "Available") ? name.substr(9) : name;
      if (job_.real("Request" + resource, &machine_, now_) > 0) check_request(resource, 0);
    }
  }

  void check_requirements() {
    std::vector<classad::expr> clauses = requirements_of(job_);
    if (std::erase_if(clauses, [this](const classad::expr& clause) { return sets_aside(clause); }) > 0) {
      change(attr::requirements, all_of(clauses));
    }
  }

  void check_start() {
    for (classad::expr& clause : requirements_of(machine_)) {
      if (clause == classad::reference_to(attr::start)) clause = machine_.evaluate(attr::start, &job_, now_);
      if (evaluate(clause, machine_, &job_, now_).is_true()) continue;
      const bool passing = comes_true(clause, machine_, &job_, now_);
      found_.obstacles.push_back(
          {.topic = "START " + to_string(clause),
           .problem =
               fmt::format("the START of {} {}requires {}{}", who_, passing ? "for now " : "",
                           expr_text(clause), facts_text(read_by(clause, machine_).target, job_, "the job")),
           .passing = passing});
    }
  }

  misfit result() && { return std::move(found_); }

private:
  /// `unit_kib` is 0 for what is counted.
  void check_request(const std::string& resource, double unit_kib) {
    const classad::name request = "Request" + resource;
    if (!job_.contains(request)) return;
    const std::optional<double> asked = job_.real(request, &machine_, now_);
    const std::int64_t room = machine_.integer(resource).value_or(0);
    if (asked && *asked <= static_cast<double>(room)) return;
    const auto amount = [unit_kib](double number) {
      return unit_kib > 0 ? size_text(number * unit_kib) : fmt::format("{:g}", number);
    };
    const std::string command = "request_" + to_lower(resource);
    obstacle found{.topic = command, .amount = asked.value_or(0)};
    if (!asked) {
      found.problem = fmt::format("{} is {}, which is no number", command, expr_text(*job_.find(request)));
    } else if (room > 0) {
      const std::string all = amount(static_cast<double>(room));
      found.problem = fmt::format("{} is {}, but {} has {}", command, amount(*asked), who_, all);
      found.remedy = fmt::format("lowered {} from {} to {}", command, amount(*asked), all);
    } else {
      found.problem = fmt::format("{} is {}, but {} has none", command, amount(*asked), who_);
      found.remedy = fmt::format("dropped {} = {}", command, amount(*asked));
    }
    if (asked) change(request, room > 0 ? classad::expr(room) : classad::expr());
    if (!asked || room <= 0) told_requests_.push_back(request);
    found_.obstacles.push_back(std::move(found));
  }

  /// Fewer of the devices that the job wants are better than any of those that it does not.
  void check_devices(const std::string& resource) {
    const classad::name constraint = "Require" + resource;
    const std::int64_t asked = actors::amount_asked(job_, machine_, resource, now_).value_or(0);
    const std::int64_t suitable = actors::count_suitable(job_, machine_, resource, now_);
    if (suitable >= asked || !job_.contains(constraint)) return;
    const std::string wish = expr_text(*job_.find(constraint));
    const std::string lower = to_lower(resource);
    found_.obstacles.push_back(
        {.topic = "require_" + lower,
         .problem = fmt::format("request_{} is {}, but {} has {} with {}", lower, asked, who_,
                                suitable > 0 ? std::to_string(suitable) : "none", wish),
         .remedy = suitable > 0 ? fmt::format("lowered request_{} from {} to {}", lower, asked, suitable)
                                : fmt::format("set aside the wish for {} with {}", resource, wish)});
    if (suitable > 0) return change("Request" + resource, suitable);
    change(constraint, classad::expr());
    told_requests_.push_back(constraint);
  }

  bool sets_aside(const classad::expr& clause) {
    if (evaluate(clause, job_, &machine_, now_).is_true()) return false;
    const classad::closure read = read_by(clause, job_);
    if (std::ranges::find_first_of(read.own, told_requests_) != read.own.end()) return true;
    // Without such a clause, a job would only be held.
    if (std::ranges::any_of(read.target, [this](const classad::name& ability) {
          return submit::is_container_ability(ability) && machine_.boolean(ability) != true;
        })) {
      note_lack_of_containers();
      return false;
    }
    const bool passing = comes_true(clause, job_, &machine_, now_);
    // Without this clause, a job would run where its files are not.
    const bool guards_files = !personal_ && lists(read.own, attr::file_system_domain);
    const bool stays = passing || guards_files;
    found_.obstacles.push_back(
        {.topic = "requirements " + to_string(clause),
         .problem = fmt::format("the requirement {} is not {}met{}", expr_text(clause), passing ? "yet " : "",
                                facts_text(read.target, machine_, who_)),
         .remedy = stays ? "" : "set aside the requirement " + expr_text(clause),
         .passing = passing});
    return !stays;
  }

  void note_lack_of_containers() {
    constexpr std::string_view topic = "containers";
    if (std::ranges::count(found_.obstacles, topic, &obstacle::topic) > 0) return;
    const bool pending = machine_.boolean(submit::container_trial_pending) == true;
    const auto fault = machine_.string("SingularityOfflineReason");
    found_.obstacles.push_back(
        {.topic = std::string(topic),
         .problem = fmt::format("the job needs a container, and {} {}", who_,
                                pending ? "is still trying its Apptainer"
                                : fault ? "failed its trial of Apptainer: " + printable(*fault)
                                        : "has found no Apptainer"),
         .passing = pending});
  }

  void change(const classad::name& attribute, const classad::expr& content) {
    job_.set(attribute, content);
    found_.changes.set(attribute, content);
  }

  classad::ad job_;
  const classad::ad& machine_;
  std::int64_t now_;
  bool personal_;
  std::string who_;
  name_list told_requests_;
  misfit found_;
};

/// What `--fit` cannot mend weighs most.
std::pair<std::ptrdiff_t, std::size_t> distance_of(const misfit& found) {
  const auto stays = [](const obstacle& each) { return !each.passing && each.remedy.empty(); };
  return {found.lasting() ? std::ranges::count_if(found.obstacles, stays) : -1, found.obstacles.size()};
}

}  // namespace

bool misfit::lasting() const {
  return !std::ranges::all_of(obstacles, &obstacle::passing);
}

fit_check::fit_check(const std::vector<classad::ad>& slots, bool personal, std::int64_t now)
    : personal_(personal),
      now_(now),
      job_attributes_{attr::requirements, attr::request_cpus, attr::request_memory, attr::request_disk,
                      attr::job_universe} {
  for (classad::ad slot : slots) {
    const classad::expr* policy = slot.find(attr::requirements);
    if (slot.evaluate("DynamicSlot").is_true() || (policy != nullptr && *policy == false)) continue;
    actors::set_resources(slot, actors::capacity_of(slot));
    name_list reads = closure_of(slot, std::array{attr::requirements}).target;
    for (const std::string& resource : actors::named_resources_of(slot))
      reads.insert(reads.end(), {"Request" + resource, "Require" + resource});
    for (const classad::name& read : reads) {
      if (!lists(job_attributes_, read)) job_attributes_.push_back(read);
    }
    machines_.push_back(std::move(slot));
  }
  // Of machines that a job misses equally, the largest needs the smallest change.
  std::ranges::stable_sort(machines_, std::greater<>(), [](const classad::ad& machine) {
    return std::pair(machine.integer(attr::memory), machine.integer(attr::cpus));
  });
}

const misfit* fit_check::examine(const classad::ad& job) {
  if (!asks_as_before(job)) {
    classad::closure read = closure_of(job, job_attributes_);
    last_job_ = job;
    last_read_ = read.open_ended ? name_list() : std::move(read.own);
    last_result_ = find_misfit(job);
  }
  return last_result_ ? &*last_result_ : nullptr;
}

bool fit_check::asks_as_before(const classad::ad& job) const {
  return !last_read_.empty() && std::ranges::all_of(last_read_, [&](const classad::name& each) {
    const classad::expr* now = job.find(each);
    const classad::expr* before = last_job_.find(each);
    return now == before || (now != nullptr && before != nullptr && *now == *before);
  });
}

std::optional<misfit> fit_check::find_misfit(const classad::ad& job) const {
  const auto universe = submit::universe_numbered(job.integer(attr::job_universe).value_or(0));
  if (universe == submit::universe::grid) return std::nullopt;
  // Such jobs run beside the queue server, whose machine is known only on a personal pool.
  const bool is_local = universe == submit::universe::local || universe == submit::universe::scheduler;
  const auto fits = [&](const classad::ad& machine) {
    return is_local ? accepts(job, machine, now_)
                    : actors::share_for(job, machine, now_) && matches(job, machine, now_);
  };
  if ((is_local && !personal_) || std::ranges::any_of(machines_, fits)) return std::nullopt;

  std::optional<misfit> nearest;
  for (const classad::ad& machine : machines_) {
    comparison both(job, machine, personal_, now_);
    both.check_requests();
    both.check_requirements();
    if (!is_local) both.check_start();
    misfit found = std::move(both).result();
    if (found.obstacles.empty()) continue;  // It was left to chance, as by random().
    if (!nearest || distance_of(found) < distance_of(*nearest)) nearest = std::move(found);
  }
  return nearest;
}

}  // namespace troupe::cli::progress
