#include "tests/system/processes.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>

#include "runtime/system/account.hpp"
#include "runtime/system/error.hpp"

namespace troupe::testing {

namespace {

/// True if `first` is readable, false if only `second` is.
bool await_readable(std::string_view what, int first, int second = -1) {
  std::array<pollfd, 2> watched{{{first, POLLIN, 0}, {second, POLLIN, 0}}};
  const auto timeout = static_cast<int>(std::chrono::milliseconds(patience).count());
  if (::poll(watched.data(), watched.size(), timeout) <= 0)
    throw std::runtime_error(fmt::format("gave up waiting for {}", what));
  return watched[0].revents != 0;
}

std::string read_some(int fd) {
  std::array<char, 65536> buffer;
  const ssize_t size = ::read(fd, buffer.data(), buffer.size());
  if (size < 0) throw_errno("cannot read");
  return {buffer.data(), static_cast<std::size_t>(size)};
}

descriptor memory_file(std::string_view content) {
  descriptor file(::memfd_create("test", MFD_CLOEXEC));
  write_all(file.get(), content, "a file in memory");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  std::error_code gone;
  for (const auto& thread : std::filesystem::directory_iterator(fmt::format("/proc/{}/task", parent), gone)) {
    std::ifstream list(thread.path() / "children");
    for (pid_t child = 0; list >> child;) children.push_back(child);
  }
  return children;
}

[[noreturn]] void become_command(const invocation& call, const std::array<int, 3>& streams,
                                 char* const* environment) {
  for (int number = 0; number < 3; ++number) ::dup2(streams[number], number);
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  const bool switched =
      !call.user || call.user->uid == ::geteuid() ||
      (::setgroups(0, nullptr) == 0 && ::setgid(call.user->gid) == 0 && ::setuid(call.user->uid) == 0);
  // A test that crashes leaves no node behind.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::umask(022);
  if (switched && ::chdir(call.folder.c_str()) == 0)
    ::execle("/bin/sh", "sh", "-c", call.line.c_str(), nullptr, environment);
  std::perror("cannot start the command");
  ::_exit(127);
}

}  // namespace

account account::named(const std::string& name) {
  const passwd* entry = ::getpwnam(name.c_str());
  if (entry == nullptr) throw std::runtime_error("there is no account " + name);
  return {name, entry->pw_uid, entry->pw_gid};
}

account account::unprivileged() {
  if (::geteuid() == 0) return named("daemon");
  return {user_name(::geteuid()), ::geteuid(), ::getegid()};
}

process_handle::process_handle(pid_t pid) : pid_(pid) {
  if (pid <= 1) throw std::invalid_argument(fmt::format("no test started process {}", pid));
  fd_ = descriptor(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  if (!fd_) throw_errno(fmt::format("cannot watch process {}", pid));
}

bool process_handle::ended() const {
  pollfd watched{fd(), POLLIN, 0};
  return ::poll(&watched, 1, 0) == 1;
}

void process_handle::await_end() const {
  await_readable(fmt::format("the end of process {}", pid_), fd());
}

void process_handle::signal(int number) const {
  ::syscall(SYS_pidfd_send_signal, fd(), number, nullptr, 0);
}

void process_handle::kill_family() const {
  if (ended()) return;
  std::vector<process_handle> family;
  family.emplace_back(pid_);
  for (std::size_t next = 0; next < family.size(); ++next) {
    family[next].signal(SIGSTOP);
    for (const pid_t child : children_of(family[next].pid())) {
      try {
        family.emplace_back(child);
      } catch (const std::system_error&) {
        continue;  // It ended before its parent froze.
      }
    }
  }
  // Youngest first: a frozen process wakes when its group is orphaned.
  for (std::size_t left = family.size(); left > 0; --left) family[left - 1].signal(SIGKILL);
  for (const process_handle& member : family) member.await_end();
}

child_process::child_process(const invocation& call) : line_(call.line), err_file_(memory_file("")) {
  std::vector<std::string> variables;
  variables.reserve(call.environment.size());
  for (const auto& [name, value] : call.environment) variables.push_back(fmt::format("{}={}", name, value));
  std::vector<char*> environment(variables.size() + 1);
  for (std::size_t i = 0; i < variables.size(); ++i) environment[i] = variables[i].data();

  const descriptor input = memory_file(call.input);
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  out_pipe_ = descriptor(ends[0]);
  const descriptor output(ends[1]);
  const pid_t pid = ::fork();
  if (pid < 0) throw_errno("cannot fork");
  if (pid == 0) become_command(call, {input.get(), output.get(), err_file_.get()}, environment.data());
  process_.emplace(pid);
}

child_process::~child_process() {
  if (status_) return;
  process_->signal(SIGKILL);
  ::waitpid(process_->pid(), nullptr, 0);
}

bool child_process::read_more() {
  if (!await_readable(fmt::format("`{}`, which has printed:\n{}", line_, out_), out_pipe_.get(),
                      process_->fd()))
    return false;
  const std::string more = read_some(out_pipe_.get());
  if (more.empty()) out_pipe_.reset();
  out_ += more;
  return true;
}

const std::string& child_process::await_output(std::string_view text) {
  while (out_.find(text) == std::string::npos) {
    if (!read_more())
      throw std::runtime_error(
          fmt::format("`{}` never printed '{}':\n{}{}", line_, text, out_, finish().err));
  }
  return out_;
}

outcome child_process::finish() {
  if (!status_) {
    while (read_more()) {
    }
    int status = 0;
    ::waitpid(process_->pid(), &status, 0);
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  ::lseek(err_file_.get(), 0, SEEK_SET);
  return {*status_, out_, read_all(err_file_.get(), line_)};
}

fifo::fifo(const std::filesystem::path& path) : name_(path) {
  if (::mkfifo(path.c_str(), 0) != 0 || ::chmod(path.c_str(), 0666) != 0) throw_errno("cannot make " + name_);
  fd_ = open_file(path, O_RDWR);
}

std::string fifo::read_line() {
  std::string line;
  char byte = 0;
  while (await_readable("a line on " + name_, fd_.get()) && ::read(fd_.get(), &byte, 1) == 1 && byte != '\n')
    line += byte;
  return line;
}

void fifo::write_line(std::string_view line) {
  write_all(fd_.get(), fmt::format("{}\n", line), name_);
}

bool await_in_folder(const std::filesystem::path& folder, const std::function<bool()>& done,
                     const process_handle* unless) {
  const descriptor changes(::inotify_init1(IN_CLOEXEC));
  if (::inotify_add_watch(changes.get(), folder.c_str(), IN_CREATE | IN_MODIFY | IN_MOVE | IN_DELETE) < 0)
    throw_errno("cannot watch " + folder.string());
  while (!done()) {
    if (!await_readable("a change in " + folder.string(), changes.get(), unless ? unless->fd() : -1))
      return false;
    read_some(changes.get());
  }
  return true;
}

}  // namespace troupe::testing
