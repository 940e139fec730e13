// Measures one cycle in which every job's request is distinct, and checks it against a naive matcher.
// Usage: cycle_bench [SLOTS [STRIDE]]
// The naive matcher checks that every match is allowed, and searches the whole pool for every STRIDE-th job.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <set>
#include <stdexcept>

#include "runtime/submit/submission.hpp"
#include "runtime/system/text.hpp"
#include "tests/actors/shares/naive_matcher.hpp"
#include "tests/bench/harness/harness.hpp"
#include "tests/bench/shares/thread_time.hpp"

namespace {

using namespace troupe;
namespace shares = actors::shares;
using testing::naive_matcher;
using testing::thread_time_of;

constexpr int sites = 12;
constexpr int timed_cycles = 3;

std::vector<int> shuffled_numbers(int count, std::mt19937& dice) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::shuffle(numbers, dice);
  return numbers;
}

/// No two ads share a tree, as when they have come over links.
classad::ad parsed_anew(const classad::ad& source) {
  classad::ad copy;
  for (const auto& [name, content] : source.flattened())
    copy.set(name, classad::parse_expr(to_string(content)));
  return copy;
}

/// Any two kinds differ in Memory, Disk, KFlops and Mips, all of which the jobs read.
std::vector<shares::offer> machines(const config::settings& knobs, int count, int kinds, std::int64_t cpus) {
  std::mt19937 dice(1);
  const std::array orders{shuffled_numbers(kinds, dice), shuffled_numbers(kinds, dice),
                          shuffled_numbers(kinds, dice), shuffled_numbers(kinds, dice)};
  std::vector<shares::offer> offers;
  for (int index = 0; index < count; ++index) {
    const int kind = index % kinds;
    const auto spread = [&](std::size_t which, std::int64_t lowest, std::int64_t width) {
      return lowest + orders[which][kind] * std::max<std::int64_t>(width, kinds) / kinds;
    };
    const actors::resources size{cpus, cpus * spread(0, 4096, 8192),
                                 cpus * spread(1, 20'000'000, 80'000'000)};
    const std::string host = fmt::format("node{:05}.example.org", index);
    classad::ad slot{
        {"Name", "slot1@" + host},
        {"Machine", host},
        {"MyType", "Machine"},
        {"SlotID", 1},
        {"SlotWeight", classad::parse_expr("Cpus")},
        {"Arch", knobs.string("ARCH")},
        {"OpSys", knobs.string("OPSYS")},
        {"Site", fmt::format("site{}", kind % sites)},
        {"FileSystemDomain", fmt::format("site{}.example.org", kind % sites)},
        {"HasFileTransfer", true},
        {"KFlops", spread(2, 1'000'000, 1'000'000)},
        {"Mips", spread(3, 20'000, 20'000)},
        {"Start", classad::parse_expr(kind % 4 == 0 ? "TARGET.RequestDisk < TotalSlotDisk / 8" : "true")},
        {"Requirements", classad::parse_expr("Start")},
        {"Rank", 0.0},
        {"ConsumptionCpus", *knobs.expression("MODIFY_REQUEST_EXPR_REQUESTCPUS")},
        {"ConsumptionMemory", *knobs.expression("MODIFY_REQUEST_EXPR_REQUESTMEMORY")},
        {"ConsumptionDisk", *knobs.expression("MODIFY_REQUEST_EXPR_REQUESTDISK")},
        {"TotalSlotCpus", size.cpus},
        {"TotalSlotMemory", size.memory_mib},
        {"TotalSlotDisk", size.disk_kib}};
    actors::set_resources(slot, size);
    offers.push_back({{host, "machine"}, parsed_anew(slot)});
  }
  return offers;
}

/// Any two jobs differ in their disk, their Requirements and their Rank. One in 50 wants too fast a machine.
std::vector<actors::job_request> requests(const config::settings& knobs, int count) {
  std::mt19937 dice(2);
  std::string description = R"sub(
    executable = /bin/true
    request_memory = $(memory)
    request_disk = $(disk)
    requirements = TARGET.KFlops >= $(speed) && TARGET.Site != "site$(avoided)"
    rank = TARGET.Mips * $(bias) + TARGET.KFlops
    queue memory, disk, speed, avoided, bias from (
  )sub";
  for (const int number : shuffled_numbers(count, dice)) {
    const auto memory = 256 + dice() % 4096;
    const int speed =
        (number % 50 == 0 ? 9'000'000 : 800'000) + static_cast<int>(std::int64_t{number} * 500'000 / count);
    description += fmt::format("{} {} {} {} {}\n", memory, 1'000'000 + number * 1009, speed, dice() % sites,
                               number - count / 2);
  }
  const submit::submission cluster = submit::expand(
      submit::submit_file{.bytes = description + ")\n", .name = "bench.sub"}, {"ann", "/"}, knobs);
  const std::array<classad::name, 5> read{"Requirements", "Rank", "RequestCpus", "RequestMemory",
                                          "RequestDisk"};
  std::vector<actors::job_request> all;
  std::set<std::string> distinct;
  for (const classad::ad& own : cluster.jobs) {
    classad::ad job = cluster.cluster_ad;
    job.update(own);
    all.push_back({all.size() + 1, actors::share(parsed_anew(job.projected(closure_of(job, read).own))), 1});
    distinct.insert(to_string(*job.find("Requirements")));
  }
  if (std::ssize(distinct) != count) throw std::runtime_error("the requests are not all distinct");
  return all;
}

/// Returns how long the naive matcher would take for all the jobs.
double check_matches(const shares::policy& rules, const shares::snapshot& pool,
                     const shares::outcome& decided, std::size_t stride) {
  naive_matcher naive(rules, pool);
  auto made = decided.matches.begin();
  double seconds = 0;
  std::size_t searches = 0;
  for (const actors::job_request& request : pool.submitters[0].requests) {
    std::optional<naive_matcher::choice> got;
    if (made != decided.matches.end() && made->request == request.id) got = {made->offer, made->share};
    std::optional<naive_matcher::choice> expected = got ? naive.on(*request.ad, got->offer) : std::nullopt;
    if ((request.id - 1) % stride == 0) {
      seconds += thread_time_of([&] { expected = naive.best(*request.ad); });
      ++searches;
    }
    if (got != expected)
      throw std::runtime_error(fmt::format("the naive matcher differs at job {}", request.id));
    if (!got) continue;
    naive.take(*got);
    ++made;
  }
  if (made != decided.matches.end()) throw std::runtime_error("the matches are out of order");
  return seconds * static_cast<double>(pool.submitters[0].requests.size()) / static_cast<double>(searches);
}

void measure_cycles(int slots, std::size_t stride) {
  const auto knobs = config::settings::from_text("");
  shares::snapshot pool{.submitters = {{.where = {"queue", "ann"}, .name = "ann@example.org"}}, .now = 1};
  pool.submitters[0].requests = requests(knobs, slots);
  const classad::ad& example = *pool.submitters[0].requests[0].ad;
  fmt::print("{} distinct jobs, such as\n  Requirements = {}\n  Rank = {}\n", slots,
             to_string(*example.find("Requirements")), to_string(*example.find("Rank")));
  // The default NEGOTIATOR_PRE_JOB_RANK leaves the job's Rank few machines to choose from.
  for (const auto& [cpus, knob] :
       {std::pair(1, ""), std::pair(8, ""), std::pair(8, "NEGOTIATOR_PRE_JOB_RANK = 0")}) {
    const shares::policy rules(config::settings::from_text(knob));
    fmt::print("{} machines with Cpus = {}; {}\n", slots, cpus, *knob ? knob : "default knobs");
    for (const int kinds : {slots, std::min(50, slots)}) {
      pool.offers = machines(knobs, slots, kinds, cpus);
      shares::outcome decided;
      std::array<double, timed_cycles> times{};
      for (double& each : times) each = thread_time_of([&] { decided = shares::run_cycle(rules, pool); });
      std::ranges::sort(times);
      const double median = times[times.size() / 2];
      const double naive = check_matches(rules, pool, decided, stride);
      fmt::print(
          "  {} kinds: {} matches in {:.3f} s ({:.3f} to {:.3f}); the naive matcher agrees, searching for "
          "1 job in {}, and needs {:.1f} s for all; ratio {:.0f}\n",
          kinds, decided.matches.size(), median, times.front(), times.back(), stride, naive, naive / median);
    }
  }
}

}  // namespace

void troupe::testing::run_benchmark(const std::vector<std::string>& words) {
  const std::int64_t slots = words.empty() ? 7056 : to_integer(words[0]).value_or(0);
  const std::int64_t stride = words.size() < 2 ? 20 : to_integer(words[1]).value_or(0);
  if (words.size() > 2 || slots < 1 || slots > 100'000 || stride < 1)
    throw std::invalid_argument("usage: cycle_bench [SLOTS [STRIDE]], with at most 100000 slots");
  measure_cycles(static_cast<int>(slots), static_cast<std::size_t>(stride));
}
