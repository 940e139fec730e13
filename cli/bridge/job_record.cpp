#include "cli/bridge/job_record.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <chrono>

#include "actors/protocol/attributes.hpp"
#include "runtime/process/folders.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/stream/output_receiver.hpp"
#include "runtime/process/stream/packer.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

/// Written last. Each input has this file's time of change, so that any later write shows.
constexpr const char* prepared_mark = "prepared";

process::failure copy_files(std::vector<process::input_file> files, process::unpacker& receiver) {
  process::packer sender(std::move(files));
  for (process::chunk part; !part.last;) {
    part = sender.next();
    if (process::failure failed = receiver.take(part)) return failed;
  }
  return {};
}

class sandbox_filler : public process::unpacker {
public:
  explicit sandbox_filler(std::filesystem::path sandbox) : sandbox_(std::move(sandbox)) {}

  void stamp(int fd) const {
    const std::array<timespec, 2> times{{{long_ago_, 0}, {long_ago_, 0}}};
    if (::futimens(fd, times.data()) != 0)
      throw_errno("cannot set the time of a file in " + sandbox_.native());
  }

private:
  void make_folder(const std::string& name, mode_t /*mode*/) override {
    std::filesystem::create_directories(sandbox_ / name);
  }
  opened_file begin_file(const std::string& name, mode_t mode, bool is_executable) override {
    const std::filesystem::path path = sandbox_ / name;
    std::filesystem::create_directories(path.parent_path());
    std::filesystem::remove(path);
    return {open_file(path, O_WRONLY | O_CREAT, mode | (is_executable ? S_IRWXU : 0)), path};
  }
  void end_file(int fd) override {
    process::sync_file(fd, sandbox_);
    stamp(fd);
  }
  void take_url(process::absent_file&& file) override {
    throw input_error("a job in a batch system cannot fetch " + file.name + " from a URL");
  }

  std::filesystem::path sandbox_;
  std::time_t long_ago_ = std::time(nullptr) - 3600;
};

}  // namespace

actors::queue::file_plan plan_shared_files(const actors::bridge::remote_job& job) {
  namespace attr = actors::attr;
  classad::ad ad = job.ad;
  ad.update({{attr::iwd, job.folder}, {attr::stream_out, true}, {attr::stream_err, true}});
  const bool transfer = actors::queue::allows_transfer(ad) &&
                        (iequals(ad.string(attr::should_transfer_files).value_or(""), "YES") ||
                         ad.string(attr::transfer_input) || ad.string(attr::transfer_output) ||
                         ad.string(attr::transfer_output_remaps));
  actors::queue::file_plan plan = actors::queue::plan_files(ad, transfer);
  if (!transfer) return plan;
  actors::job_paths& paths = plan.paths;
  const bool one_file = paths.error == paths.output;
  if (paths.stream_output) paths.output = plan.streamed_output;
  if (paths.stream_error) paths.error = plan.streamed_error;
  if (one_file) paths.error = paths.output;
  paths.working_folder = job_record(job).folder() / job_record::sandbox;
  if (paths.executable.starts_with(process::sandbox_marker))
    paths.executable.replace(0, process::sandbox_marker.size(), paths.working_folder);
  return plan;
}

job_record::job_record(const actors::bridge::remote_job& job)
    : folder_(std::filesystem::path(job.folder) / ('.' + job.ticket)) {
  if (!job.ticket.starts_with("troupe-") || job.ticket.find('/') != std::string::npos)
    throw input_error("the job's ticket is damaged");
}

void job_record::prepare(const actors::queue::file_plan& plan) const {
  if (std::filesystem::exists(folder_ / prepared_mark)) return;
  if (::mkdir(folder_.c_str(), 0700) != 0 && errno != EEXIST)
    throw_errno("cannot create " + folder_.native());
  sandbox_filler filler(folder_ / sandbox);
  if (plan.outputs) {
    std::filesystem::create_directory(folder_ / sandbox);
    if (const process::failure failed = copy_files(plan.inputs, filler)) throw input_error(failed.text);
  }
  const std::filesystem::path draft = folder_ / "preparing";
  filler.stamp(open_file(draft, O_WRONLY | O_CREAT).get());
  std::filesystem::rename(draft, folder_ / prepared_mark);
}

void job_record::forbid_start() const {
  ::mkdir((folder_ / claim).c_str(), 0700);
}

std::optional<actors::grid_ending> job_record::read_ending() const {
  using enum actors::grid_ending::kind;
  if (!std::filesystem::exists(folder_ / ending)) return std::nullopt;
  const std::string line = read_file(folder_ / ending, 1 << 16);
  const std::vector<std::string> words = split_list(line, " \n");
  const auto number = words.size() > 1 ? to_integer(words[1]) : std::nullopt;
  if (!number || !line.ends_with('\n')) return std::nullopt;
  if (words[0] != "hold") return {{words[0] == "signal" ? signalled : exited, static_cast<int>(*number)}};
  const std::string_view reason = std::string_view(line).substr(words[0].size() + 1 + words[1].size());
  return {{held, static_cast<int>(*number), one_line(trim(reason))}};
}

process::failure job_record::deliver(const actors::queue::file_plan& plan) const {
  const std::filesystem::path place = folder_ / sandbox;
  const process::output_selection& wanted = plan.outputs->selection;
  std::vector<process::input_file> files;
  bool everything = false;
  for (const std::string& listed : wanted.names) {
    if (!listed.starts_with('/') && process::tidy_name(listed).empty()) {
      everything = true;
    } else {
      files.push_back({place / listed, process::name_in_stream(listed, wanted.keep_relative_paths)});
    }
  }
  if (everything || wanted.new_files) {
    const auto as_it_came = std::filesystem::last_write_time(folder_ / prepared_mark);
    for (const auto& entry : std::filesystem::directory_iterator(place)) {
      if (entry.path() == plan.paths.executable) continue;
      if (everything || (entry.is_regular_file() && entry.last_write_time() != as_it_came))
        files.push_back({entry.path(), entry.path().filename()});
    }
  }
  process::output_receiver receiver(*plan.outputs);
  return copy_files(std::move(files), receiver);
}

void job_record::remove() const {
  // Renamed first, since a late script could claim a folder that is half removed.
  const std::filesystem::path leaving = folder_.native() + ".over";
  std::error_code never_made;
  std::filesystem::rename(folder_, leaving, never_made);
  process::remove_tree(leaving);
}

}  // namespace troupe::cli
