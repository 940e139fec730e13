#include "cli/submission.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>

#include "runtime/submit/macro_table.hpp"
#include "runtime/submit/support.hpp"
#include "runtime/system/account.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

bool take_assignment(std::string_view word, submit::assignments& preset) {
  const auto equals = word.find('=');
  const std::string_view name = trim(word.substr(0, equals));
  if (equals == std::string_view::npos || !submit::is_macro_name(submit::macro_name_of(name))) return false;
  preset.emplace_back(name, trim(word.substr(equals + 1)));
  return true;
}

submit::submit_file read_submit_file(const std::string& path) {
  submit::submit_file file;
  if (path == "-") {
    file.name = "standard input";
    file.bytes = read_all(STDIN_FILENO, file.name);
  } else {
    file.name = path;
    file.path = std::filesystem::absolute(path);
    file.bytes = read_file(path);
  }
  return file;
}

submit::submission expand_here(const submit::submit_file& file, const config::settings& settings,
                               std::function<std::int64_t()> reserve_cluster, const std::string& owner) {
  const submit::submitter who{owner.empty() ? user_name(::geteuid()) : owner, std::filesystem::current_path(),
                              std::time(nullptr), std::move(reserve_cluster)};
  return submit::expand(file, who, settings);
}

submit::submission prepare(const submit::submit_file& file, const config::settings& settings, client& node) {
  submit::submission cluster = expand_here(
      file, settings, [&node] { return node.reserve_cluster(); },
      node.where().remote ? node.node().user : "");
  const auto check = [&file](const classad::ad& job) {
    if (const auto lack = submit::unsupported(job))
      throw input_error(fmt::format("{}: {}", file.name, *lack));
  };
  check(cluster.cluster_ad);
  std::ranges::for_each(cluster.jobs, check);
  return cluster;
}

submit_receipt post(const submit::submission& cluster, client& node) {
  submit_receipt receipt = node.submit(cluster.cluster_ad, cluster.jobs, cluster.cluster);
  std::erase_if(receipt.warnings, [&](const std::string& text) {
    return std::ranges::find(cluster.warnings, text) != cluster.warnings.end();
  });
  receipt.warnings.insert(receipt.warnings.begin(), cluster.warnings.begin(), cluster.warnings.end());
  return receipt;
}

bool still_answers(client& node) {
  try {
    node.node(true);
    return true;
  } catch (const input_error&) {
    return false;
  }
}

}  // namespace troupe::cli
