#include "cli/spooling/download.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <thread>

#include "cli/client/reply.hpp"
#include "cli/progress/tally.hpp"
#include "cli/progress/wording.hpp"
#include "cli/spooling/connections.hpp"
#include "net/server.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/process/files/log_appender.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/submit/job_paths.hpp"

namespace troupe::cli::spooling {

namespace {

namespace fs = std::filesystem;

/// A file that appears under its name only once it is whole and on disk. A device or a pipe takes the bytes
/// as they come.
class arriving_file {
public:
  arriving_file(const std::string& path, bool executable) : path_(path) {
    if (fs::exists(path) && !fs::is_regular_file(path)) {
      file_ = open_file(path, O_WRONLY);
      return;
    }
    path_ = fs::weakly_canonical(path);
    draft_ = path_.parent_path() / process::random_name(".troupe-");
    file_ = open_file(draft_, O_WRONLY | O_CREAT | O_EXCL, executable ? 0777 : 0666);
  }
  arriving_file(const arriving_file&) = delete;
  arriving_file& operator=(const arriving_file&) = delete;
  ~arriving_file() { ::unlink(draft_.c_str()); }

  void write(std::string_view bytes) { write_all(file_.get(), bytes, path_.native()); }

  void finish() {
    if (draft_.empty()) return;
    process::sync_file(file_.get(), path_);
    fs::rename(draft_, path_);
  }

private:
  fs::path path_;
  fs::path draft_;
  descriptor file_;
};

std::uint64_t whole_size(net::response& piece) {
  return static_cast<std::uint64_t>(to_integer(piece.headers["Troupe-Size"]).value_or(0));
}

std::size_t count_of(std::string_view text, std::string_view word) {
  std::size_t count = 0;
  for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

/// Also notes each new folder, whose name is then still to be synced.
void make_folders_above(const fs::path& path, std::map<std::string, std::string>& unsynced) {
  const fs::path folder = path.parent_path();
  if (!unsynced.try_emplace(folder, path).second || fs::is_directory(folder)) return;
  make_folders_above(folder, unsynced);
  fs::create_directory(folder);
}

}  // namespace

struct spool_results::listed_file {
  std::string name;
  std::uint64_t size = 0;
  bool executable = false;
};

void spool_results::add(const classad::ad& job, bool was_asked_for) {
  namespace attr = progress::attr;
  if (job_.empty()) {
    job_ = troupe::to_string(progress::id_of(job));
    spool_ = job.string(submit::spool_attribute).value_or("");
    owner_ = job.string(attr::owner).value_or("");
    places_ = layout::of(job);
  }
  const auto status = job.integer(attr::job_status).value_or(0);
  if (was_asked_for && status == 4 && job.boolean(attr::leave_job_in_queue).value_or(false))
    staying_.push_back({.id = troupe::to_string(progress::id_of(job))});
  if (const auto log = name_in_spool(spool_, submit::file_of(job, attr::user_log)))
    logs_[*log] += status == 3 || status == 4 ? 1 : 0;
  std::vector<std::string> paths = submit::remap_targets(job);
  paths.push_back(job.string(attr::iwd).value_or(""));
  for (const classad::name& each : {attr::out, attr::err, attr::user_log})
    paths.push_back(submit::file_of(job, each));
  for (const std::string& path : paths) {
    if (const auto name = name_in_spool(spool_, path); name && lies_elsewhere(*name)) outside_.insert(*name);
  }
}

/// A job's machine chooses the names of some results, and so must not reach other places by them.
std::string spool_results::path_at_home(const std::string& name) const {
  for (std::string above = name; !above.empty(); above = process::folder_of(above)) {
    if (outside_.contains(above)) return places_->local_path(name);
  }
  return process::join_path(places_->submit_folder(), name);
}

std::optional<std::vector<spool_results::listed_file>> spool_results::list(client& node) const {
  std::vector<listed_file> results;
  for (net::request next{.path = fmt::format("/v1/jobs/{}/files", job_)};;) {
    const net::response answer = node.fetch(next);
    if (answer.status == 404) return std::nullopt;
    const classad::ad page = body_of(answer);
    // The id has been used again.
    if (required_string(page, "spool") != spool_) return std::nullopt;
    for (const classad::ad& each : classad::nested_ads(page, "files")) {
      std::string name = required_string(each, "name");
      if (!process::stays_inside(name)) refuse_reply("a proper name for a file");
      if (!each.boolean("result").value_or(false)) continue;
      results.push_back({std::move(name), static_cast<std::uint64_t>(required_integer(each, "size")),
                         each.boolean("executable").value_or(false)});
    }
    const auto after = page.string("next");
    if (!after) return results;
    next.query["after"] = *after;
  }
}

net::response spool_results::piece_of(client& node, const std::string& name, std::uint64_t offset) const {
  net::response piece = node.fetch(
      {.path = fmt::format("/v1/jobs/{}/files/{}", job_, name),
       .query = {{"offset", std::to_string(offset)}, {"length", std::to_string(net::piece_bytes)}}});
  if (piece.status != 200) throw input_error(cause_of(piece));
  return piece;
}

void spool_results::fetch_file(client& node, const listed_file& file, const std::string& path) const {
  arriving_file arriving(path, file.executable);
  net::response piece = piece_of(node, file.name, 0);
  const std::string version = piece.headers["ETag"];
  arriving.write(piece.body);
  for (std::uint64_t offset = piece.body.size(); offset < whole_size(piece); offset += piece.body.size()) {
    piece = piece_of(node, file.name, offset);
    if (piece.headers["ETag"] != version || piece.body.empty())
      throw input_error(
          fmt::format("{} changed while it was fetched. Try again when its job has ended", path));
    arriving.write(piece.body);
  }
  arriving.finish();
}

void spool_results::fetch_log(client& node, const std::string& name, const std::string& path) const {
  using namespace std::chrono_literals;
  constexpr std::string_view event_end = "\n...\n";
  std::string events;
  // A job's last event is written a moment after the job has ended.
  for (const auto give_up = std::chrono::steady_clock::now() + 5s;; std::this_thread::sleep_for(50ms)) {
    for (bool has_more = true; has_more;) {
      net::response piece = piece_of(node, name, events.size());
      events += piece.body;
      has_more = !piece.body.empty() && events.size() < whole_size(piece);
    }
    const std::size_t ended = count_of(events, "\n...\n005 (") + count_of(events, "\n...\n009 (");
    if (ended >= logs_.at(name) || std::chrono::steady_clock::now() >= give_up) break;
  }
  const auto end = events.rfind(event_end);
  events.resize(end == std::string::npos ? 0 : end + event_end.size());
  process::log_appender().append(
      {.path = path, .events = std::move(events), .check_first = true, .sync = true});
}

std::optional<fetched_results> spool_results::fetch(client& node, const std::string& into) const {
  node.turn_to(job_);
  // Before the listing, which could otherwise miss the results of the last job.
  fetched_results fetched{.are_final = true};
  node.queue(
      {.owners = {owner_},
       .constraint = to_string(equals_text("SpoolName", spool_)) + " && JobStatus != 3 && JobStatus != 4",
       .projection = {"ProcId"}},
      [&fetched](const classad::ad& /*job*/) { return fetched.are_final = false; });
  const auto files = list(node);
  if (!files) return std::nullopt;

  const bool goes_home = into.empty() && places_ && fs::is_directory(places_->submit_folder());
  fetched.folder =
      goes_home ? places_->submit_folder() : (fs::current_path() / into).lexically_normal().native();
  std::vector<std::string> paths;
  std::map<std::string, std::string> unsynced;
  for (const listed_file& each : *files) {
    paths.push_back(goes_home ? path_at_home(each.name) : process::join_path(fetched.folder, each.name));
    make_folders_above(paths.back(), unsynced);
    fetched.bytes += each.size;
  }
  over_several_connections(node, paths.size(), [&](client& own, std::size_t index) {
    const listed_file& file = (*files)[index];
    logs_.contains(file.name) ? fetch_log(own, file.name, paths[index]) : fetch_file(own, file, paths[index]);
  });
  for (const auto& [folder, path] : unsynced) process::sync_name(path);
  fetched.files = paths.size();
  return fetched;
}

void spool_results::mark_fetched(client& node) const {
  if (staying_.empty()) return;
  node.act({.verb = "edit", .select = staying_, .attributes = {{"StageOutFinish", std::time(nullptr)}}});
}

found_spools find_spools(client& node, job_selection wanted) {
  namespace attr = progress::attr;
  if (!wanted.names_jobs()) wanted.owners = {node.node().user};
  wanted.clauses.push_back(classad::parse_expr("SpoolName =!= undefined"));
  job_query query = wanted.query();
  query.projection = progress::state_attributes(
      {attr::owner, attr::iwd, attr::out, attr::err, attr::transfer_output_remaps, attr::user_log,
       attr::leave_job_in_queue, submit::spool_attribute, submit_folder_attribute});
  found_spools found;
  std::set<job_id> seen;
  std::set<std::string> clusters;
  const auto read = [&](bool are_asked_for) {
    const auto take = [&](const classad::ad& job) {
      const job_id id = progress::id_of(job);
      const std::string spool = job.string(submit::spool_attribute).value_or("");
      if ((!are_asked_for && !found.by_name.contains(spool)) || !seen.insert(id).second) return true;
      clusters.insert(std::to_string(id.cluster));
      found.by_id.insert({{troupe::to_string(id), spool}, {std::to_string(id.cluster), spool}});
      found.by_name[spool].add(job, are_asked_for);
      return true;
    };
    node.queue(query, take);
    node.history(query, take);
  };
  read(true);
  // The other jobs of a spool say where their files belong.
  if (!seen.empty() && (wanted.clauses.size() > 1 || std::ranges::any_of(wanted.ids, names_one_job))) {
    query = {.ids = {clusters.begin(), clusters.end()}, .projection = query.projection};
    read(false);
  }
  return found;
}

std::string to_string(const fetched_results& fetched) {
  const std::string size = fetched.bytes < 1024
                               ? fmt::format("{} bytes", fetched.bytes)
                               : progress::size_text(static_cast<double>(fetched.bytes) / 1024);
  return fmt::format("{} file{} ({}) into {}", fetched.files, fetched.files == 1 ? "" : "s", size,
                     one_line(fetched.folder));
}

}  // namespace troupe::cli::spooling
