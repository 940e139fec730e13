#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <tuple>

#include "runtime/classad/forms.hpp"
#include "runtime/process/keeper/urls/movers.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/system/c_strings.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::process {
namespace {

/// How much of the end of what a plugin prints is looked at.
constexpr off_t plugin_tail_bytes = 16 << 10;

/// A file beside the sandbox, where it cannot be taken for an output.
class plugin_file {
public:
  plugin_file(const url_batch& batch, std::string_view name, std::string_view content)
      : path_(join_path(folder_of(batch.sandbox), name)) {
    ::unlink(path_.c_str());
    file_ = open_file(path_, O_RDWR | O_CREAT | O_EXCL, 0600);
    write_all(file_.get(), content, path_);
  }
  plugin_file(const plugin_file&) = delete;
  ~plugin_file() { ::unlink(path_.c_str()); }

  const std::string& path() const { return path_; }
  int fd() const { return file_.get(); }

  std::string last_line() const {
    ::lseek(fd(), std::max<off_t>(::lseek(fd(), 0, SEEK_END) - plugin_tail_bytes, 0), SEEK_SET);
    const std::vector<std::string> lines = split_list(read_all(fd(), path_), "\n");
    return lines.empty() ? "" : lines.back();
  }

private:
  std::string path_;
  descriptor file_;
};

[[noreturn]] void become_plugin(const url_batch& batch, std::vector<std::string>& words,
                                int printed) noexcept {
  const std::string& sandbox = batch.sandbox;
  std::vector<std::string> environment{
      "PATH=/usr/local/bin:/usr/bin:/bin", "TMPDIR=" + folder_of(sandbox), "_CONDOR_SCRATCH_DIR=" + sandbox,
      "_CONDOR_JOB_AD=" + sandbox + "/.job.ad", "_CONDOR_MACHINE_AD=" + sandbox + "/.machine.ad"};
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::dup2(printed, STDOUT_FILENO);
  ::dup2(printed, STDERR_FILENO);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  if (::chdir(sandbox.c_str()) == 0)
    ::execve(words.front().c_str(), c_strings(words).data(), c_strings(environment).data());
  const std::string cause = fmt::format("it cannot be run: {}", std::strerror(errno));
  std::ignore = ::write(STDERR_FILENO, cause.data(), cause.size());
  ::_exit(127);
}

failure run_plugin(const url_batch& batch, std::vector<std::string> words) {
  const plugin_file printed(batch, "plugin.log", {});
  const std::string who = fmt::format("the plugin {}", last_component(words.front()));
  const pid_t pid = ::fork();
  if (pid < 0) throw_errno("cannot start " + who);
  if (pid == 0) become_plugin(batch, words, printed.fd());
  const descriptor process(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  if (!process) throw_errno("cannot wait for " + who);
  pollfd end{process.get(), POLLIN, 0};
  const int lifetime_s = batch.options.plugin_lifetime_s;
  const timespec limit{lifetime_s, 0};
  // The keeper kills it, and all that it started, when this process has ended.
  if (::ppoll(&end, 1, &limit, nullptr) == 0)
    return {ETIME, fmt::format("{} took more than {} s, which is MAX_FILE_TRANSFER_PLUGIN_LIFETIME", who,
                               lifetime_s)};
  int status = 0;
  if (::waitpid(pid, &status, 0) != pid) throw_errno("cannot wait for " + who);
  if (status == 0) return {};
  if (WIFSIGNALED(status)) return {0, fmt::format("{} died of signal {}", who, WTERMSIG(status))};
  const std::string said = printed.last_line();
  return {WEXITSTATUS(status), fmt::format("{} exited with status {}{}{}", who, WEXITSTATUS(status),
                                           said.empty() ? "" : ": ", said)};
}

plugin_verdict call_for_each(const url_batch& batch, const std::string& program,
                             const std::vector<url_file>& files) {
  for (std::size_t place = 0; place < files.size(); ++place) {
    const auto& [url, path] = files[place];
    if (failure failed = run_plugin(batch, {program, batch.uploads ? path : url, batch.uploads ? url : path}))
      return {place, std::move(failed)};
  }
  return {};
}

plugin_verdict call_with_list(const url_batch& batch, const std::string& program,
                              const std::vector<url_file>& files) {
  std::string orders;
  for (const auto& [url, path] : files) classad::append_new(orders, {{"Url", url}, {"LocalFileName", path}});
  const plugin_file infile(batch, "plugin.in", orders);
  // The blanks keep room for the plugin to report a full disk.
  const plugin_file outfile(batch, "plugin.out", std::string(std::size_t{16} << 10, ' '));
  std::vector<std::string> words{program, "-infile", infile.path(), "-outfile", outfile.path()};
  if (batch.uploads) words.emplace_back("-upload");
  failure failed = run_plugin(batch, std::move(words));

  const std::string who = fmt::format("the plugin {}", last_component(program));
  std::vector<classad::ad> reports;
  try {
    reports = classad::parse_ads(read_file(outfile.path()), "its -outfile");
  } catch (const std::exception& fault) {
    return {0, failed ? failed
                      : failure{0, fmt::format("the report of {} cannot be read: {}", who, fault.what())}};
  }
  std::size_t successes = 0;
  for (const classad::ad& report : reports) {
    if (report.boolean("TransferSuccess").value_or(false)) {
      ++successes;
    } else if (report.contains("TransferSuccess")) {
      const auto found = std::ranges::find(files, report.string("TransferUrl").value_or(""), &url_file::url);
      return {found == files.end() ? 0 : static_cast<std::size_t>(found - files.begin()),
              {failed.number,
               fmt::format("{} says: {}", who, report.string("TransferError").value_or("it failed"))}};
    }
  }
  if (!failed && successes < files.size())
    failed = {0, fmt::format("{} reported success for only {} of {} files", who, successes, files.size())};
  return {0, std::move(failed)};
}

}  // namespace

plugin_verdict move_by_plugin(const url_batch& batch, const transfer_plugin& plugin,
                              const std::vector<url_file>& files) {
  const std::string program = join_path(batch.sandbox, plugin.path);
  if (program != plugin.path) ::chmod(program.c_str(), 0755);
  return plugin.takes_lists ? call_with_list(batch, program, files) : call_for_each(batch, program, files);
}

}  // namespace troupe::process
