#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "runtime/system/error.hpp"
#include "tests/simulator/outcome.hpp"

namespace {

using namespace troupe::testing::simulator;

constexpr const char* usage = R"(Usage: simulate [OPTION...] FIRST [LAST]
Runs a whole pool under faults for each seed from FIRST to LAST, and checks Troupe's promises.
  --trace      Print the faults, commands, commits, runs and log lines
  --messages   Print those and every message
  --twice      Run each seed twice, and fail if the two runs differ
  --stop       Stop at the first seed that fails
)";

struct options {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  tracing trace = tracing::none;
  bool twice = false;
  bool stops = false;
};

/// In memory that a child shares with its parent, so that a seed which crashes costs only itself.
struct progress {
  std::uint64_t seeds = 0;
  std::uint64_t failures = 0;
  tally counts;

  bool is_done(const options& asked) const {
    return seeds > asked.last - asked.first || (asked.stops && failures > 0);
  }
};

std::optional<options> parse_options(std::span<char*> words) {
  options asked;
  std::vector<std::uint64_t> seeds;
  for (const std::string_view word : words) {
    if (word == "--trace" || word == "--messages") {
      asked.trace = word == "--trace" ? tracing::story : tracing::messages;
    } else if (word == "--twice" || word == "--stop") {
      (word == "--twice" ? asked.twice : asked.stops) = true;
    } else {
      const auto [end, error] = std::from_chars(word.begin(), word.end(), seeds.emplace_back());
      if (error != std::errc() || end != word.end()) return std::nullopt;
    }
  }
  if (seeds.empty() || seeds.size() > 2 || seeds.front() > seeds.back()) return std::nullopt;
  asked.first = seeds.front();
  asked.last = seeds.back();
  return asked;
}

void finish_seed(const options& asked, progress& so_far, std::string_view failure) {
  if (!failure.empty()) {
    fmt::print("Seed {}: {}\n", asked.first + so_far.seeds, failure);
    ++so_far.failures;
  }
  ++so_far.seeds;
  std::fflush(stdout);
}

void run_seeds(const options& asked, progress& so_far) {
  while (!so_far.is_done(asked)) {
    const std::uint64_t seed = asked.first + so_far.seeds;
    outcome found = run_seed(seed, asked.trace);
    if (asked.twice && run_seed(seed, asked.trace).digest != found.digest)
      found.violation = "two runs differ";
    so_far.counts.add(found.counts);
    finish_seed(asked, so_far, found.violation);
  }
}

void print_summary(const progress& done) {
  rusage used{};
  ::getrusage(RUSAGE_CHILDREN, &used);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  const tally& counts = done.counts;
  fmt::print("{} of {} seeds failed, in {:.1f} s of CPU\n", done.failures, done.seeds,
             seconds(used.ru_utime) + seconds(used.ru_stime));
  fmt::print(
      "{} jobs, {} workflows, {} runs, {} jobs moved, {} commands, {} faults, {} steps, {:.1f} simulated "
      "hours\n",
      counts.jobs, counts.workflows, counts.runs, counts.moves, counts.commands, counts.faults, counts.steps,
      static_cast<double>(counts.seconds) / 3600);
}

int simulate(const options& asked) {
  void* shared = ::mmap(nullptr, sizeof(progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) troupe::throw_errno("cannot map memory");
  progress& so_far = *new (shared) progress;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  while (!so_far.is_done(asked)) {
    const pid_t child = ::fork();
    if (child < 0) troupe::throw_errno("cannot fork");
    if (child == 0) {
      run_seeds(asked, so_far);
      return 0;
    }
    int status = 0;
    if (::waitpid(child, &status, 0) < 0) troupe::throw_errno("cannot wait for the seeds");
    if (status != 0)
      finish_seed(
          asked, so_far,
          fmt::format("crashed: {}", WIFSIGNALED(status) ? ::strsignal(WTERMSIG(status)) : "see above"));
  }
  print_summary(so_far);
  return so_far.failures == 0 ? 0 : 1;
}

}  // namespace

int main(int count, char** words) try {
  const std::optional<options> asked =
      parse_options(std::span(words, static_cast<std::size_t>(count)).subspan(1));
  if (asked) return simulate(*asked);
  std::fputs(usage, stderr);
  return 2;
} catch (const std::exception& fault) {
  std::fprintf(stderr, "simulate: %s\n", fault.what());
  return 1;
}
