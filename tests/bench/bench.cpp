// Every benchmark of the project, in parts that can be chosen by name. docs/bench.md gives the methods.
#include "tests/bench/bench.hpp"
#include "tests/bench/harness/harness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "actors/simulation/workloads.hpp"
#include "runtime/system/platform.hpp"
#include "runtime/system/text.hpp"
#include "tests/system/pool.hpp"

namespace troupe::testing {

namespace {

struct bench_part {
  std::string name;
  std::function<void(const bench_sizes&, results&)> run;
};

std::vector<bench_part> all_bench_parts() {
  std::vector<bench_part> parts{{"short", bench_short_jobs},  {"backlog", bench_backlog},
                                {"remove", bench_removal},    {"memory", bench_running_memory},
                                {"transfer", bench_transfer}, {"rest", bench_rest}};
  for (const auto& each : actors::simulation::workloads())
    parts.push_back({std::string(each.name), std::bind_front(bench_simulated, each.name)});
  for (const std::string& program : split_list(SIBLING_BENCHES, " ")) {
    parts.push_back({program.substr(0, program.rfind('_')), [program](const bench_sizes&, results&) {
                       const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
                       fmt::print("{}", output_of_long(fmt::format("'{}'", (folder / program).native())));
                     }});
  }
  return parts;
}

[[noreturn]] void refuse_word(const std::string& word) {
  std::string names;
  for (const bench_part& part : all_bench_parts()) names += ' ' + part.name;
  throw input_error(fmt::format(
      "cannot use '{}'. The flags are --plots FOLDER, and --jobs, --slots, --rounds, --runs, --scale and "
      "--duration, each with a number from 1 to 1000000. The parts are{}",
      word, names));
}

/// Returns the parts that the words name; without any, all.
std::vector<bench_part> read_words(const std::vector<std::string>& words, bench_sizes& size) {
  const std::map<std::string, std::int64_t*> numbers{
      {"--jobs", &size.jobs}, {"--slots", &size.slots}, {"--rounds", &size.rounds},
      {"--runs", &size.runs}, {"--scale", &size.scale}, {"--duration", &size.duration}};
  std::vector<bench_part> all = all_bench_parts();
  std::vector<bench_part> chosen;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (const auto part = std::ranges::find(all, word, &bench_part::name); part != all.end()) {
      chosen.push_back(*part);
      continue;
    }
    const std::string value = ++at < words.size() ? words[at] : "";
    const std::int64_t number = to_integer(value).value_or(0);
    if (word == "--plots" && !value.empty()) {
      std::filesystem::create_directories(size.plots = value);
    } else if (numbers.contains(word) && number >= 1 && number <= 1'000'000) {
      *numbers.at(word) = number;
    } else {
      refuse_word(word);
    }
  }
  return chosen.empty() ? all : chosen;
}

}  // namespace

void results::add(const std::string& measure, double figure) {
  auto found = std::ranges::find(measures_, measure, &decltype(measures_)::value_type::first);
  if (found == measures_.end()) found = measures_.insert(found, {measure, {}});
  found->second.push_back(figure);
}

void results::print() const {
  if (!measures_.empty()) fmt::print("{:<64}{:>12}{:>12}{:>12}\n", "", "median", "least", "most");
  for (auto [measure, figures] : measures_) {
    std::ranges::sort(figures);
    const double median = median_of(figures);
    fmt::print("{:<64}{:>12.2f}{:>12.2f}{:>12.2f}\n", measure, median, figures.front(), figures.back());
  }
}

std::string output_of_long(const std::string& line) {
  std::FILE* pipe = ::popen(line.c_str(), "re");
  if (!pipe) throw_errno("cannot run " + line);
  std::string printed = read_all(::fileno(pipe), line);
  if (::pclose(pipe) != 0) throw std::runtime_error(fmt::format("`{}` has failed\n{}", line, printed));
  return printed;
}

void run_benchmark(const std::vector<std::string>& words) {
  bench_sizes size;
  const std::vector<bench_part> chosen = read_words(words, size);
  fmt::print("{} CPUs of {}, {} MiB, with the store on {}", detected_cpus(), this_processor().model_name,
             detected_memory_mib(), output_of_long(R"(df --output=fstype "${TMPDIR:-/tmp}" | tail -n 1)"));
  for (const bench_part& part : chosen) {
    fmt::print("\n== {}\n", part.name);
    std::fflush(stdout);
    results found;
    part.run(size, found);
    found.print();
  }
}

}  // namespace troupe::testing
