#include "runtime/submit/job_paths.hpp"

#include <algorithm>
#include <memory>

#include "runtime/submit/file_lists.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

std::string from_initial_folder(const classad::ad& job, std::string_view path) {
  static const classad::name iwd{"Iwd"};
  return path_from(job.string(iwd).value_or("/"), path);
}

}  // namespace

void for_each_job(const submission& cluster, const std::function<void(const classad::ad&)>& visit) {
  const auto common = std::make_shared<const classad::ad>(cluster.cluster_ad);
  for (classad::ad job : cluster.jobs) {
    job.set_parent(common);
    visit(job);
  }
}

std::string file_of(const classad::ad& job, const classad::name& attribute) {
  const classad::value name = job.evaluate(attribute);
  if (name.text().empty() || name.text() == "/dev/null") return {};
  return from_initial_folder(job, name.text());
}

std::vector<std::string> remap_targets(const classad::ad& job) {
  static const classad::name remaps{"TransferOutputRemaps"};
  std::vector<std::string> targets;
  for (const output_remap& each : parse_remaps(job.string(remaps).value_or("")))
    targets.push_back(from_initial_folder(job, each.path));
  return targets;
}

std::set<std::string> output_folders(const submission& cluster) {
  static const classad::name log{"UserLog"};
  static const std::pair<classad::name, classad::name> streams[] = {{"Out", "TransferOut"},
                                                                    {"Err", "TransferErr"}};
  std::set<std::string> folders;
  const auto add = [&folders](const std::string& file) {
    std::string folder = file.substr(0, std::max<std::size_t>(file.rfind('/'), 1));
    // What depends on the machine is not known yet.
    if (folder.starts_with('/') && folder.find("$$(") == std::string::npos) folders.insert(std::move(folder));
  };
  for_each_job(cluster, [&](const classad::ad& job) {
    add(file_of(job, log));
    for (const auto& [file, transferred] : streams) {
      if (job.boolean(transferred).value_or(true)) add(file_of(job, file));
    }
    std::ranges::for_each(remap_targets(job), add);
  });
  return folders;
}

void bind_to_spool(submission& cluster, const std::string& spool) {
  static const classad::name mode{"ShouldTransferFiles"};
  const auto insist = [](classad::ad& job) {
    if (iequals(job.string(mode).value_or(""), "IF_NEEDED")) job.set(mode, "YES");
  };
  insist(cluster.cluster_ad);
  std::ranges::for_each(cluster.jobs, insist);
  cluster.cluster_ad.set(spool_attribute, spool);
}

}  // namespace troupe::submit
