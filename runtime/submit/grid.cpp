#include "runtime/submit/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"
#include "runtime/system/web_url.hpp"

namespace troupe::submit {

namespace {

constexpr std::pair<std::string_view, std::string_view> missing_grid_types[] = {
    {"lsf", "LSF"},
    {"pbs", "PBS"},
    {"sge", "SGE"},
    {"flux", "Flux"},
    {"nqs", "NQS"},
    {"condor", "HTCondor-C"},
    {"arc", "ARC"},
    {"nordugrid", "ARC"},
    {"ec2", "EC2"},
    {"gce", "Google Compute Engine"},
    {"azure", "Azure"},
    {"boinc", "BOINC"},
    {"unicore", "UNICORE"},
    {"gt2", "the retired Globus GRAM"},
    {"gt4", "the retired Globus GRAM"},
    {"gt5", "the retired Globus GRAM"},
    {"globus", "the retired Globus GRAM"},
    {"cream", "the retired CREAM"},
};

[[noreturn]] void refuse_grid_type(const std::string& type) {
  constexpr std::string_view choices = "grid_resource may be 'batch slurm' or 'troupe URL'";
  for (const auto& [name, title] : missing_grid_types) {
    if (iequals(type, name))
      throw input_error(fmt::format("Troupe cannot send jobs to {} ({}): {}", title, name, choices));
  }
  throw input_error(fmt::format("there is no grid type '{}': {}", one_line(type), choices));
}

grid_resource other_pool(const std::vector<std::string>& words) {
  std::string url = words.size() == 2 ? to_lower(words[1]) : "";
  if (url.ends_with('/')) url.pop_back();
  const std::size_t host = url.find("://") + 3;
  if (!is_web_url(url) || host == url.size() || url.find_first_of("/@?#", host) != std::string::npos)
    throw input_error("grid_resource = troupe takes one URL, such as https://submit.example.org:9619");
  return {grid_resource::kind::troupe, std::move(url)};
}

/// sbatch takes any unambiguous start of a long option.
bool is_long_option(std::string_view word, std::string_view option, std::size_t shortest) {
  const std::string_view name = word.substr(0, word.find('='));
  return name.size() >= shortest && option.starts_with(name);
}

void check_sbatch_option(std::string_view word) {
  const auto refuse = [word](std::string_view cause) {
    throw input_error(fmt::format("sbatch cannot be given {}: {}", one_line(word), cause));
  };
  if (word.starts_with("-M") || is_long_option(word, "--clusters", 9))
    refuse("only jobs in the local Slurm cluster can be followed");
  if (word.starts_with("-a") || is_long_option(word, "--array", 4)) refuse("use `queue N` for many jobs");
  if (word.starts_with("-J") || is_long_option(word, "--job-name", 5))
    refuse("Troupe finds a job by its name");
  if (word == "-W" || word == "--wait" || word == ":" || is_long_option(word, "--wrap", 4))
    refuse("Troupe submits a script of its own, and follows it");
}

}  // namespace

grid_resource parse_grid_resource(std::string_view text) {
  std::vector<std::string> words = split_list(text, " \t\r\n");
  if (!words.empty() && iequals(words.front(), "troupe")) return other_pool(words);
  if (words.size() > 1 && iequals(words.front(), "batch")) words.erase(words.begin());
  if (words.empty() || !iequals(words.front(), "slurm")) refuse_grid_type(words.empty() ? "" : words.front());
  if (words.size() > 1) {
    throw input_error(
        "Troupe cannot reach a Slurm over SSH. Run a pool on its login node, and use grid_resource = troupe "
        "URL");
  }
  return {};
}

std::string to_string(const grid_resource& resource) {
  return resource.system == grid_resource::kind::slurm ? "batch slurm" : "troupe " + resource.url;
}

std::vector<std::string> parse_sbatch_options(std::string_view text) {
  std::vector<std::string> words;
  std::optional<char> quote;
  bool in_word = false;
  for (const char next : text) {
    if (!quote && std::string_view(" \t\r\n").find(next) != std::string_view::npos) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (next == quote) {
      quote.reset();
    } else if (!quote && (next == '"' || next == '\'')) {
      quote = next;
    } else {
      words.back() += next;
    }
  }
  if (quote) throw input_error("a quote in the options for sbatch is never closed");
  std::ranges::for_each(words, check_sbatch_option);
  return words;
}

std::string parse_batch_queue(std::string_view text) {
  if (text.find('@') != std::string_view::npos)
    throw input_error(
        "batch_queue cannot name a cluster: only jobs in the local Slurm cluster can be followed");
  return std::string(text);
}

}  // namespace troupe::submit
