#include "cli/spooling/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "actors/protocol/attributes.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/submit/file_lists.hpp"
#include "runtime/submit/job_paths.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/web_url.hpp"

namespace troupe::cli::spooling {

namespace {

namespace attr = actors::attr;

constexpr std::string_view elsewhere = "_elsewhere";

/// Without `.`, `..` and a last slash, so the root is empty.
std::string tidied(const std::string& path) {
  std::string tidy = std::filesystem::path(path).lexically_normal();
  while (tidy.ends_with('/')) tidy.pop_back();
  return tidy == "." ? std::string() : tidy;
}

bool is_at_or_below(std::string_view folder, std::string_view path) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

bool climbs(const std::string& path) {
  return fmt::format("/{}/", path).find("/../") != std::string::npos;
}

std::string remaps_text(const std::vector<submit::output_remap>& remaps) {
  std::string text;
  const auto add = [&text](const std::string& side, char end) {
    for (const char each : side) {
      if (each == ';' || each == '=' || each == '\\') text += '\\';
      text += each;
    }
    text += end;
  };
  for (const auto& [name, path] : remaps) {
    add(name, '=');
    add(path, ';');
  }
  return text;
}

}  // namespace

/// Works out one job's paths in the spool.
class layout::job_mover {
public:
  job_mover(const layout& places, const classad::ad& job, spool_contents& contents)
      : places_(places),
        job_(job),
        contents_(contents),
        iwd_(job.string(attr::iwd).value_or("/")),
        iwd_name_(places.name_for(iwd_)) {}

  /// Has every attribute that may move, whether or not it does.
  classad::ad moved(bool log_stays) {
    moved_.set(attr::iwd, in_spool(iwd_name_));
    contents_.folders.insert(iwd_name_);
    move(attr::cmd, is_on(attr::transfer_executable), [this](const auto& path) { return program(path); });
    move(attr::in, is_on(attr::transfer_in), [this](const auto& path) { return input(path); });
    move(attr::out, is_on(attr::transfer_out), [this](const auto& path) { return output(path); });
    move(attr::err, is_on(attr::transfer_err), [this](const auto& path) { return output(path); });
    move(attr::user_log, true,
         [&](const auto& path) { return log_stays ? submit::path_from(iwd_, path) : output(path); });
    move(attr::transfer_input, true, [this](const auto& list) { return inputs(list); });
    move(attr::transfer_output_remaps, true, [this](const auto& text) { return remaps(text); });
    return moved_;
  }

private:
  struct place {
    std::string name;
    /// For the ad. A relative path stays as it is where it can, since it may be kept in the sandbox.
    std::string text;
  };

  bool is_on(const classad::name& transfer) const { return job_.boolean(transfer).value_or(true); }

  void move(const classad::name& attribute, bool moves, const auto& to_spool) {
    const classad::expr* given = job_.find(attribute);
    if (given == nullptr) return;
    const std::string text = job_.string(attribute).value_or("");
    moved_.set(attribute, moves && !text.empty() ? classad::expr(to_spool(text)) : *given);
  }

  std::string in_spool(const std::string& name) const {
    return name.empty() ? places_.spool_folder_ : places_.spool_folder_ + '/' + name;
  }

  place place_of(const std::string& path) const {
    if (!path.starts_with('/') && !climbs(path)) {
      std::string name = tidied(process::join_path(iwd_name_, path));
      if (lies_elsewhere(name) == lies_elsewhere(iwd_name_)) return {std::move(name), path};
    }
    const std::string local = tidied(submit::path_from(iwd_, path));
    std::string name = places_.name_for(local);
    // As an input, the submit folder must arrive under its own name.
    if (name.empty()) name = std::string(elsewhere) + local;
    const std::string_view last = process::last_component(path);
    return {name, in_spool(name) + (last.empty() || last == "." || last == ".." ? "/" : "")};
  }

  std::string input(const std::string& path) {
    if (is_url(path) || path == "/dev/null") return path;
    if (path.find("$$(") != std::string::npos)
      throw input_error(fmt::format("the input {} depends on the machine, so it cannot be spooled", path));
    place found = place_of(path);
    contents_.inputs.try_emplace(found.name, submit::path_from(iwd_, path));
    return std::move(found.text);
  }

  std::string program(const std::string& path) {
    if (!is_url(path)) contents_.programs.insert(place_of(path).name);
    return input(path);
  }

  std::string output(const std::string& path) {
    if (is_url(path) || path == "/dev/null") return path;
    place found = place_of(path);
    if (std::string folder = process::folder_of(found.name); folder.find("$$(") == std::string::npos)
      contents_.folders.insert(std::move(folder));
    return std::move(found.text);
  }

  std::string inputs(const std::string& list) {
    std::vector<std::string> entries = submit::parse_file_list(list);
    for (std::string& each : entries) each = input(each);
    return fmt::to_string(fmt::join(entries, ","));
  }

  std::string remaps(const std::string& text) {
    std::vector<submit::output_remap> parsed = submit::parse_remaps(text);
    for (auto& [name, path] : parsed) {
      path = output(path);
      for (const classad::name& stream : {attr::out, attr::err}) {
        if (name == job_.string(stream)) name = moved_.string(stream).value_or(name);
      }
    }
    return remaps_text(parsed);
  }

  const layout& places_;
  const classad::ad& job_;
  spool_contents& contents_;
  std::string iwd_;
  std::string iwd_name_;
  classad::ad moved_;
};

layout::layout(std::string submit_folder, std::string spool_folder)
    : submit_folder_(std::move(submit_folder)), spool_folder_(std::move(spool_folder)) {}

std::optional<layout> layout::of(const classad::ad& job) {
  const auto home = job.string(submit_folder_attribute);
  const std::string spool = '/' + job.string(submit::spool_attribute).value_or("");
  const std::string iwd = job.string(attr::iwd).value_or("");
  const auto at = iwd.find(spool);
  if (!home || !home->starts_with('/') || spool == "/" || at == std::string::npos) return std::nullopt;
  return layout(*home, iwd.substr(0, at + spool.size()));
}

std::string layout::name_for(const std::string& local) const {
  const std::string path = tidied(local);
  const std::string home = tidied(submit_folder_);
  if (!is_at_or_below(home, path)) return std::string(elsewhere) + path;
  std::string name = path.substr(std::min(path.size(), home.size() + 1));
  return lies_elsewhere(name) ? std::string(elsewhere) + path : name;
}

std::string layout::local_path(const std::string& name) const {
  if (name == elsewhere) return "/";
  if (name.empty()) return submit_folder_;
  return lies_elsewhere(name) ? name.substr(elsewhere.size()) : process::join_path(submit_folder_, name);
}

spool_contents layout::move_in(submit::submission& cluster, bool log_stays) const {
  spool_contents contents;
  const auto before = std::make_shared<const classad::ad>(cluster.cluster_ad);
  for (classad::ad& differences : cluster.jobs) {
    classad::ad job = differences;
    job.set_parent(before);
    const classad::ad moved = job_mover(*this, job, contents).moved(log_stays);
    if (&differences == &cluster.jobs.front()) cluster.cluster_ad.update(moved);
    for (const auto& [name, content] : moved) {
      const classad::expr* shared = cluster.cluster_ad.find(name);
      if (shared != nullptr && *shared == content) {
        differences.erase(name);
      } else {
        differences.set(name, content);
      }
    }
  }
  contents.folders.erase("");
  cluster.cluster_ad.set(submit_folder_attribute, submit_folder_);
  submit::bind_to_spool(cluster, std::string(process::last_component(spool_folder_)));
  return contents;
}

std::string layout::path_at_home(const std::string& path) const {
  if (!is_at_or_below(spool_folder_, path)) return path;
  return local_path(path.substr(std::min(path.size(), spool_folder_.size() + 1)));
}

classad::ad layout::at_home(const classad::ad& job) const {
  classad::ad local = job;
  for (const classad::name& attribute : {attr::iwd, attr::out, attr::err, attr::user_log}) {
    if (const auto path = job.string(attribute)) local.set(attribute, path_at_home(*path));
  }
  auto remaps = submit::parse_remaps(job.string(attr::transfer_output_remaps).value_or(""));
  for (submit::output_remap& each : remaps) each.path = path_at_home(each.path);
  local.set(attr::transfer_output_remaps, remaps_text(remaps));
  return local;
}

bool lies_elsewhere(std::string_view name) {
  return is_at_or_below(elsewhere, name);
}

std::optional<std::string> name_in_spool(const std::string& spool, const std::string& path) {
  const std::string tidy = tidied(path);
  const auto at = tidy.find('/' + spool + '/');
  if (at == std::string::npos) return std::nullopt;
  return tidy.substr(at + spool.size() + 2);
}

}  // namespace troupe::cli::spooling
