#include "actors/shares/internal/exclusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "actors/protocol/attributes.hpp"
#include "actors/shares/clauses.hpp"
#include "actors/shares/internal/shortage.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::shares {

namespace {

constexpr std::size_t most_values_shown = 5;

struct dimension {
  const classad::name* request;
  std::int64_t resources::*amount;
  std::string_view unit;
  std::string_view command;
  std::string_view suffix;
};

const dimension dimensions[] = {
    {&attr::request_cpus, &resources::cpus, "CPUs", "request_cpus", ""},
    {&attr::request_memory, &resources::memory_mib, "MiB of memory", "request_memory", " MB"},
    {&attr::request_disk, &resources::disk_kib, "KiB of disk", "request_disk", " KB"},
};

/// The clauses that submission adds for the requests. The comparison of sizes says more than they do.
bool is_about_size(const classad::expr& clause) {
  const std::string text = classad::to_string(clause);
  return std::ranges::any_of(dimensions, [&](const dimension& each) {
    const std::string& request = each.request->text();
    return iequals(text, fmt::format("TARGET.{} >= {}", request.substr(std::size("Request") - 1), request));
  });
}

std::string shown(const classad::value& result) {
  return fmt::format("{:.100}", result.type() == classad::value_type::real
                                    ? fmt::format("{:g}", *result.as_real())
                                    : classad::to_string(result));
}

/// The keys with the highest counts, the highest first.
std::vector<std::pair<std::string, std::size_t>> commonest(const std::map<std::string, std::size_t>& counts) {
  std::vector<std::pair<std::string, std::size_t>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater<>(), [](const auto& each) { return each.second; });
  ranked.resize(std::min(ranked.size(), most_values_shown));
  return ranked;
}

class inquest {
public:
  inquest(market& machines, const classad::ad& job, classad::moment now) : job_(job), now_(now) {
    for (const classad::expr& each : requirements_of(job)) clauses_.push_back({each, is_about_size(each)});
    for (std::size_t stall = 0; stall < machines.size(); ++stall) examine(machines.emptied(stall));
  }

  explanation conclude() {
    if (auto shortage = explain_shortage(all_, job_, now_)) return std::move(*shortage);
    // A job whose Requirements do not test a resource still takes it.
    if (auto shortage = explain_shortage(willing_, job_, now_)) {
      shortage->evidence.emplace_back("Only the machines that meet the job's requirements are counted.");
      return std::move(*shortage);
    }
    told_.stuck = true;
    told_.evidence.push_back(fmt::format("Of {}, each clause of the job's requirements matches:",
                                         count_of(all_.size(), "machine")));
    for (const clause& each : clauses_) {
      told_.evidence.push_back(fmt::format("  {:>6}  {}", each.matches, classad::to_string(each.tree)));
    }
    if (!willing_.empty()) {
      blame_size();
    } else if (!wanted_.empty()) {
      blame_machines();
    } else {
      blame_job();
    }
    return std::move(told_);
  }

private:
  struct clause {
    classad::expr tree;
    bool about_size = false;
    std::size_t matches = 0;
    /// The machines that fail no other clause but those about size.
    std::size_t alone_excludes = 0;
  };

  void examine(const classad::ad& machine) {
    all_.push_back(&machine);
    std::vector<clause*> failed;
    for (clause& each : clauses_) {
      if (classad::evaluate(each.tree, job_, &machine, now_).is_true()) {
        ++each.matches;
      } else if (!each.about_size) {
        failed.push_back(&each);
      }
    }
    if (failed.size() == 1) ++failed.front()->alone_excludes;
    if (failed.empty()) (classad::accepts(machine, job_, now_) ? willing_ : wanted_).push_back(&machine);
  }

  void blame_job() {
    const clause& worst = *std::ranges::max_element(clauses_, {}, [&](const clause& each) {
      return std::tuple(!each.about_size, each.matches == 0, each.alone_excludes, all_.size() - each.matches);
    });
    const std::string text = classad::to_string(worst.tree);
    told_.summary =
        worst.matches == 0
            ? fmt::format("No machine meets the job's requirement {} (0 of {} match).", text, all_.size())
            : fmt::format(
                  "No machine meets all of the job's requirements: {} matches {} of {}, and those "
                  "fail another clause.",
                  text, worst.matches, all_.size());
    told_.remedy = fmt::format("Change or remove {} in the job's requirements", text);
    told_.remedy += worst.alone_excludes > 0
                        ? fmt::format("; {} would then meet them.", count_of(worst.alone_excludes, "machine"))
                        : ", and at least one other clause.";
    for (const classad::name& attribute : read_by(worst.tree, job_).target) describe_values(attribute);
  }

  void describe_values(const classad::name& attribute) {
    if (std::ranges::none_of(all_, [&](const classad::ad* each) { return each->contains(attribute); })) {
      const classad::ad sample = all_.front()->flattened();
      std::vector<std::string_view> known;
      for (const classad::attribute& each : sample) known.push_back(each.name.text());
      const auto nearest = nearest_name(attribute.text(), known);
      told_.evidence.push_back(fmt::format("No machine has the attribute {}.{}", attribute.text(),
                                           nearest ? fmt::format(" Did you mean {}?", *nearest) : ""));
      return;
    }
    std::map<std::string, std::size_t> counts;
    for (const classad::ad* machine : all_) ++counts[shown(machine->evaluate(attribute, &job_, now_))];
    told_.evidence.push_back(fmt::format("The machines' {} is:", attribute.text()));
    for (const auto& [text, count] : commonest(counts))
      told_.evidence.push_back(fmt::format("  {:>6}  {}", count, text));
  }

  void blame_machines() {
    std::map<std::string, std::size_t> refusals;
    std::map<std::string, std::vector<classad::name>> reads;
    for (const classad::ad* machine : wanted_) {
      for (const classad::expr& each : requirements_of(*machine)) {
        const classad::value result = classad::evaluate(each, *machine, &job_, now_);
        if (result.is_true()) continue;
        std::string text = classad::to_string(each);
        if (classad::as_reference(each)) text += " = " + shown(result);
        if (refusals[text]++ == 0) reads[text] = read_by(each, *machine).target;
      }
    }
    const auto ranked = commonest(refusals);
    const auto& [worst, refusing] =
        ranked.empty() ? std::pair<std::string, std::size_t>("START", wanted_.size()) : ranked.front();
    told_.summary = fmt::format("Every machine that the job could use refuses it: {} of {} require {}.",
                                refusing, wanted_.size(), worst);
    told_.evidence.emplace_back("These clauses of the machines' requirements (START) refuse the job:");
    for (const auto& [text, count] : ranked)
      told_.evidence.push_back(fmt::format("  {:>6}  {}", count, text));
    for (const classad::name& attribute : reads[worst]) {
      told_.evidence.push_back(fmt::format("The job's {} is {}.", attribute.text(),
                                           shown(job_.evaluate(attribute, nullptr, now_))));
    }
    told_.remedy = reads[worst].empty()
                       ? "An admin must change START on a machine, or add one that accepts the job."
                       : fmt::format("Make {} true of the job, or ask an admin to change START.", worst);
  }

  std::optional<double> asked(const dimension& of, const classad::ad& machine) const {
    return job_.contains(*of.request) ? job_.real(*of.request, &machine, now_) : 1;
  }
  bool holds(const classad::ad& machine, const dimension& of) const {
    const auto amount = asked(of, machine);
    return amount && *amount <= static_cast<double>(resources_of(machine).*of.amount);
  }
  std::ptrdiff_t shortfalls(const classad::ad& machine) const {
    return std::ranges::count_if(dimensions, [&](const dimension& each) { return !holds(machine, each); });
  }

  /// Compares with the machine that comes nearest: short of the fewest things, and of those by the least.
  void blame_size() {
    const classad::ad& nearest = **std::ranges::max_element(willing_, {}, [&](const classad::ad* machine) {
      double covered = 1;
      for (const dimension& each : dimensions) {
        if (holds(*machine, each)) continue;
        covered *=
            static_cast<double>(resources_of(*machine).*each.amount) / asked(each, *machine).value_or(1);
      }
      return std::pair(-shortfalls(*machine), covered);
    });
    const resources largest = resources_of(nearest);
    std::vector<std::string> wants, has, changes;
    for (const dimension& each : dimensions) {
      if (holds(nearest, each)) continue;
      const auto amount = asked(each, nearest);
      wants.push_back(amount ? fmt::format("{:.0f} {}", *amount, each.unit)
                             : fmt::format("a {} that is no number", each.request->text()));
      has.push_back(fmt::format("{} {}", largest.*each.amount, each.unit));
      changes.push_back(fmt::format("{} to {}{} or less", each.command, largest.*each.amount, each.suffix));
    }
    if (wants.empty()) {
      told_.summary = "No machine has any CPUs, memory and disk to give to the job.";
      told_.remedy = "An admin must check NUM_CPUS, MEMORY and DISK.";
      return;
    }
    told_.summary = fmt::format(
        "No machine can hold the job: it requests {}, and the most that one {}could give it is {}.",
        fmt::join(wants, " and "), willing_.size() < all_.size() ? "which suits it " : "",
        fmt::join(has, " and "));
    told_.evidence.push_back(
        fmt::format("The nearest is {}, with {} CPUs, {} MiB of memory and {} KiB of disk.",
                    nearest.string(attr::name).value_or("a machine"), largest.cpus, largest.memory_mib,
                    largest.disk_kib));
    told_.remedy = fmt::format("Lower {}, or add a larger machine.", fmt::join(changes, " and "));
  }

  const classad::ad& job_;
  classad::moment now_;
  std::vector<clause> clauses_;
  std::vector<const classad::ad*> all_;
  /// Those that the job accepts, size apart: the ones that accept it too, and the others.
  std::vector<const classad::ad*> willing_;
  std::vector<const classad::ad*> wanted_;
  explanation told_;
};

}  // namespace

std::string count_of(std::size_t number, std::string_view noun) {
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

explanation explain_exclusion(market& machines, const classad::ad& job, classad::moment now) {
  return inquest(machines, job, now).conclude();
}

}  // namespace troupe::actors::shares
