#include "cli/spooling/upload.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "actors/protocol/attributes.hpp"
#include "cli/client/reply.hpp"
#include "cli/progress/wording.hpp"
#include "cli/spooling/connections.hpp"
#include "cli/spooling/layout.hpp"
#include "cli/submission.hpp"
#include "net/server.hpp"
#include "runtime/process/files/upload_register.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/submit/job_paths.hpp"

namespace troupe::cli::spooling {

namespace {

struct outgoing_file {
  std::string path;
  std::uint64_t size = 0;
  bool executable = false;
};

/// By their names in the spool. A folder's name ends in a slash.
using outgoing_files = std::map<std::string, outgoing_file>;

void gather_input(const std::string& name, const std::string& path, outgoing_files& files) {
  struct stat facts {};
  if (::stat(path.c_str(), &facts) != 0) throw_errno("cannot read the input " + path);
  if (S_ISREG(facts.st_mode)) {
    files[name] = {path, static_cast<std::uint64_t>(facts.st_size), (facts.st_mode & S_IXUSR) != 0};
    return;
  }
  if (!S_ISDIR(facts.st_mode))
    throw input_error(fmt::format("the input {} is neither a file nor a folder", path));
  if (!name.empty()) files[name + '/'] = {};
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    const std::string own_name = entry.path().filename();
    if (!own_name.starts_with(".troupe-"))
      gather_input(process::join_path(name, own_name), entry.path(), files);
  }
}

outgoing_files gather_files(const spool_contents& contents) {
  outgoing_files files;
  for (const auto& [name, path] : contents.inputs) gather_input(name, path, files);
  for (const std::string& name : contents.folders) files[name + '/'] = {};
  for (const std::string& name : contents.programs) {
    if (const auto found = files.find(name); found != files.end()) found->second.executable = true;
  }
  // An upload makes the folders above it.
  for (auto each = files.begin(); each != files.end();) {
    const auto next = std::next(each);
    if (each->first.ends_with('/') && next != files.end() && next->first.starts_with(each->first))
      files.erase(each);
    each = next;
  }
  return files;
}

/// So that a long upload does not fail near its end.
void require_room(client& node, std::uint64_t bytes) {
  const classad::ad spools = node.request({.path = "/v1/spools"});
  const std::int64_t quota = required_integer(spools, "quota");
  const std::int64_t room = std::max<std::int64_t>(quota - required_integer(spools, "used"), 0);
  if (bytes <= static_cast<std::uint64_t>(room)) return;
  throw input_error(
      fmt::format("the inputs have {} bytes, and {} are left of your quota of {} (SPOOL_QUOTA_BYTES). "
                  "'troupe spools' lists and removes your spools",
                  bytes, room, quota));
}

void send_file(client& node, const std::string& spool, const std::string& name, const outgoing_file& file) {
  net::request piece{.method = "PUT", .path = fmt::format("/v1/spools/{}/files/{}", spool, name)};
  if (name.ends_with('/')) {
    body_of(node.fetch(piece));
    return;
  }
  const descriptor opened = open_file(file.path, O_RDONLY);
  for (std::uint64_t offset = 0;; offset += net::piece_bytes) {
    const std::uint64_t length = std::min(file.size - offset, net::piece_bytes);
    const bool is_last = offset + length == file.size;
    piece.body = process::read_range(opened.get(), offset, length, file.path);
    if (piece.body.size() != length)
      throw input_error(fmt::format("the input {} has shrunk while it was being sent", file.path));
    piece.query = {{"offset", std::to_string(offset)},
                   {"more", fmt::to_string(!is_last)},
                   {"executable", fmt::to_string(file.executable)}};
    body_of(node.fetch(piece));
    if (is_last) return;
  }
}

}  // namespace

bool needs_spool(const submit::submission& cluster, const client& node, bool asked) {
  if (!asked && !node.where().remote) return false;
  std::size_t in_place = 0;
  submit::for_each_job(cluster, [&in_place](const classad::ad& job) {
    in_place += iequals(job.string(actors::attr::should_transfer_files).value_or(""), "NO") ? 1 : 0;
  });
  if (in_place == 0) return true;
  if (!asked && in_place == cluster.jobs.size()) return false;
  throw input_error("should_transfer_files = NO keeps the files where they are, so they cannot be spooled");
}

submit_receipt post_spooled(submit::submission cluster, client& node,
                            const std::function<submit_receipt(const submit::submission&)>& queue) {
  const classad::ad made = body_of(node.fetch({.method = "POST", .path = "/v1/spools"}));
  const std::string spool = required_string(made, "spool");
  try {
    const bool shares_files = node.node().pid != 0;
    const layout places(std::filesystem::current_path(), required_string(made, "folder"));
    const outgoing_files files = gather_files(places.move_in(cluster, shares_files));
    std::uint64_t bytes = 0;
    for (const auto& [name, file] : files) bytes += file.size;
    if (bytes > net::piece_bytes) {
      require_room(node, bytes);
      if (::isatty(STDERR_FILENO) != 0)
        fmt::print(stderr, "Sending {} of inputs.\n", progress::size_text(static_cast<double>(bytes) / 1024));
    }
    const std::vector<outgoing_files::value_type> listed(files.begin(), files.end());
    over_several_connections(node, listed.size(), [&](client& own, std::size_t index) {
      send_file(own, spool, listed[index].first, listed[index].second);
    });
    return queue(cluster);
  } catch (const std::exception&) {
    if (still_answers(node)) remove_spool(node, spool);
    throw;
  }
}

net::response remove_spool(client& node, const std::string& spool) {
  return node.fetch({.method = "DELETE", .path = "/v1/spools/" + spool});
}

}  // namespace troupe::cli::spooling
