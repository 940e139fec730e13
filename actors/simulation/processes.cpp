#include "actors/simulation/processes.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "runtime/process/process_tree.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::simulation {

namespace {

constexpr int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
std::atomic<bool> interrupted = false;

[[noreturn]] void become_child(pid_t parent, int output, int errors, const std::function<void()>& body) {
  for (const int number : interrupts) std::signal(number, SIG_DFL);
  ::setpgid(0, 0);  // Ctrl-C is for the benchmark alone.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(1);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(errors, STDERR_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  try {
    body();
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
  }
  ::_exit(1);
}

void become_nobody(const std::filesystem::path& folder) {
  const passwd* nobody = ::getpwnam("nobody");
  if (!nobody)
    throw input_error("there is no account 'nobody' to run the pool; run this as an ordinary user");
  if (::chown(folder.c_str(), nobody->pw_uid, nobody->pw_gid) != 0 || ::setgroups(0, nullptr) != 0 ||
      ::setgid(nobody->pw_gid) != 0 || ::setuid(nobody->pw_uid) != 0)
    throw_errno("cannot become 'nobody'");
}

}  // namespace

void catch_interrupts() {
  for (const int number : interrupts) std::signal(number, [](int) { interrupted = true; });
}

void check_interrupt() {
  if (interrupted) throw std::runtime_error("interrupted");
}

subprocess::subprocess(const std::filesystem::path& console, const std::function<void()>& body)
    : errors_(console.native() + ".err") {
  const descriptor output = open_file(console, O_WRONLY | O_CREAT | O_TRUNC);
  const descriptor errors = open_file(errors_, O_WRONLY | O_CREAT | O_TRUNC);
  const pid_t parent = ::getpid();
  pid_ = ::fork();
  if (pid_ < 0) throw_errno("cannot start a process");
  if (pid_ == 0) become_child(parent, output.get(), errors.get(), body);
  handle_ = descriptor(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)));
  if (!handle_) throw_errno("cannot watch a process");
}

subprocess::~subprocess() {
  if (reaped_) return;
  ::syscall(SYS_pidfd_send_signal, handle_.get(), SIGKILL, nullptr, 0);
  ::waitpid(pid_, nullptr, 0);
}

bool subprocess::ends_within(std::chrono::milliseconds time) const {
  pollfd end{handle_.get(), POLLIN, 0};
  return ::poll(&end, 1, static_cast<int>(time.count())) == 1;
}

bool subprocess::succeeds() {
  while (!ends_within(std::chrono::milliseconds(100))) check_interrupt();
  int status = 0;
  reaped_ = ::waitpid(pid_, &status, 0) == pid_;
  return reaped_ && status == 0;
}

std::string subprocess::last_words() const {
  const std::string all = read_file(errors_);
  return std::string(trim(all.substr(all.size() - std::min<std::size_t>(all.size(), 2000))));
}

footprint footprint_of(pid_t pid) {
  const std::vector<std::int64_t> stat = process::stat_fields(pid);
  const std::vector<std::string> pages = split_list(process::read_proc(fmt::format("{}/statm", pid)));
  if (stat.empty() || pages.size() < 3) return {};
  const std::int64_t ticks = stat.at(14) + stat.at(15) + stat.at(16) + stat.at(17);
  const std::int64_t anonymous = to_integer(pages[1]).value_or(0) - to_integer(pages[2]).value_or(0);
  footprint total{static_cast<double>(ticks) / static_cast<double>(::sysconf(_SC_CLK_TCK)),
                  static_cast<double>(anonymous * ::getpagesize()) / 1024};
  for (const std::string& child : split_list(process::read_proc(fmt::format("{0}/task/{0}/children", pid)))) {
    const footprint helper = footprint_of(std::stoi(child));
    total.cpu_seconds += helper.cpu_seconds;
    total.memory_kib += helper.memory_kib;
  }
  return total;
}

workshop::workshop(const std::filesystem::path& program, bool keep) : keep_(keep) {
  std::string name =
      std::filesystem::absolute(std::filesystem::temp_directory_path()) / "troupe-bench.XXXXXX";
  if (!::mkdtemp(name.data())) throw_errno("cannot create " + name);
  folder_ = name;
  try {
    std::filesystem::copy_file(program, this->program());
    std::filesystem::permissions(this->program(), std::filesystem::perms{0755});
    if (::geteuid() == 0) become_nobody(folder_);
    if (::access(name.c_str(), W_OK) != 0) throw_errno("cannot use " + name + "; set TMPDIR");
  } catch (const std::exception&) {
    std::filesystem::remove_all(folder_);
    throw;
  }
}

workshop::~workshop() {
  std::error_code failed;
  if (!keep_) std::filesystem::remove_all(folder_, failed);
  if (keep_ || failed) std::fprintf(stderr, "The pool's files are left in %s\n", folder_.c_str());
}

std::filesystem::path workshop::new_folder() {
  std::filesystem::path made = folder_ / fmt::format("pool{}", ++folders_);
  std::filesystem::create_directory(made);
  return made;
}

}  // namespace troupe::actors::simulation
