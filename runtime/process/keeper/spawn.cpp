#include "runtime/process/keeper/spawn.hpp"

#include <fcntl.h>
#include <linux/sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "runtime/process/failures.hpp"
#include "runtime/process/launch/identity.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/system/c_strings.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::process {
namespace {

/// All that the child needs. It shares this memory with the keeper until it calls execve.
struct child_plan {
  const char* executable = nullptr;
  const char* working_folder = nullptr;
  char* const* arguments = nullptr;
  char* const* environment = nullptr;
  std::array<int, 3> standard_files{};
  bool takes_terminal = false;
  int nice = 0;
  const confinement* confined = nullptr;
  pid_t keeper = 0;
  volatile int error = 0;
};

/// Makes system calls only.
[[noreturn, gnu::noinline]] void become_job(child_plan& plan, const confinement* to_join) {
  if (!(to_join != nullptr ? to_join->join() : give_up_root())) ::_exit(127);
  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != plan.keeper) ::_exit(127);
  for (int target = 0; target < 3; ++target) {
    const int source = plan.standard_files[static_cast<std::size_t>(target)];
    if (source >= 0) ::dup2(source, target);
  }
  if (plan.takes_terminal) ::ioctl(STDIN_FILENO, TIOCSCTTY, 0);
  if (plan.nice != 0) std::ignore = ::nice(plan.nice);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  if (::chdir(plan.working_folder) == 0) ::execve(plan.executable, plan.arguments, plan.environment);
  plan.error = errno;
  ::_exit(127);
}

/// posix_spawn cannot set a parent-death signal, and costs a stack mapping and a call for every signal.
[[gnu::noinline]] pid_t start_child(child_plan& plan) {
  const pid_t pid = ::vfork();
  if (pid == 0) become_job(plan, plan.confined);
  return pid;
}

/// A vfork into a cgroup of version 2, which spares a move's global lock. It returns less than 0 before Linux
/// 5.7, and where clone3 is forbidden. The C library has no such call, and a child that returned from
/// syscall(2) would ruin the stack that it shares.
[[gnu::noinline]] pid_t start_child_in([[maybe_unused]] int cgroup, [[maybe_unused]] child_plan& plan) {
#ifdef __x86_64__
  const root_file_rights rights;
  clone_args how{};
  how.flags = CLONE_VM | CLONE_VFORK | CLONE_INTO_CGROUP;
  how.exit_signal = SIGCHLD;
  how.cgroup = static_cast<std::uint64_t>(cgroup);
  long result = SYS_clone3;
  asm volatile("syscall" : "+a"(result) : "D"(&how), "S"(sizeof how) : "rcx", "r11", "memory");
  if (result == 0) become_job(plan, nullptr);
  return static_cast<pid_t>(result);
#else
  return -1;
#endif
}

/// What execve's errno leaves unsaid: it blames the script for a missing interpreter, for one.
std::string exec_failure_cause(const std::string& executable, int number) {
  if (number == E2BIG) return ", because its arguments and environment are too long";
  struct stat facts {};
  if (::stat(executable.c_str(), &facts) != 0) return {};
  if (!S_ISREG(facts.st_mode)) return ", because it is not a file";
  if (::faccessat(AT_FDCWD, executable.c_str(), X_OK, AT_EACCESS) != 0)
    return ", because it may not be executed";
  std::array<char, 256> buffer{};
  const descriptor file(::open(executable.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
  if (count < 0 || (number != ENOENT && number != ENOEXEC && number != EACCES)) return {};
  std::string_view line(buffer.data(), static_cast<std::size_t>(count));
  line = line.substr(0, line.find('\n'));
  if (line.starts_with("\177ELF")) {
    return number == ENOEXEC ? ", because it was built for another kind of machine"
                             : ", because the loader that it was linked for is missing";
  }
  if (line.starts_with("\xEF\xBB\xBF#!")) return ", because a byte-order mark stands before its #! line";
  if (!line.starts_with("#!")) return ", because it is no program and does not begin with a #! line";
  if (line.ends_with('\r')) return ", because its #! line has a Windows line end (CRLF)";
  const auto words = split_list(line.substr(2), " \t");
  if (words.empty()) return ", because its #! line names no interpreter";
  return ", because its interpreter " + words.front() + (number == ENOENT ? " is missing" : " cannot be run");
}

standard_file open_standard_file(std::string path, int flags) {
  if (path.empty() || path == "/dev/null") return {};
  descriptor file = open_at_once(path, flags);
  struct stat facts {};
  if (::fstat(file.get(), &facts) == 0 && S_ISDIR(facts.st_mode)) throw_error(EISDIR, "cannot open " + path);
  return {std::move(path), std::move(file)};
}

pid_t launch(command call, child_plan plan) {
  const auto arguments = c_strings(call.arguments);
  const auto environment = c_strings(call.environment);
  plan.executable = call.executable.c_str();
  plan.working_folder = call.working_folder.c_str();
  plan.arguments = arguments.data();
  plan.environment = environment.data();
  plan.keeper = ::getpid();
  const job_cgroup* group = plan.confined != nullptr ? plan.confined->birth_cgroup() : nullptr;
  pid_t pid = group != nullptr && group->birthplace() >= 0 ? start_child_in(group->birthplace(), plan) : -1;
  if (pid < 0) pid = start_child(plan);
  if (pid < 0) throw_errno("cannot start a process for " + call.executable);
  if (const int number = plan.error) {
    ::waitpid(pid, nullptr, 0);
    throw_error(number, "cannot run " + call.executable + exec_failure_cause(call.executable, number));
  }
  return pid;
}

void resolve_paths(run_job& job, const std::string& sandbox_path) {
  fill_in_sandbox(job.working_folder, sandbox_path);
  if (job.working_folder.empty()) job.working_folder = sandbox_path;
  for (std::string* path : {&job.executable, &job.input, &job.output, &job.error}) {
    fill_in_sandbox(*path, sandbox_path);
    const bool is_for_the_image = job.container && path == &job.executable;
    if (!path->empty() && !is_for_the_image) *path = join_path(job.working_folder, *path);
  }
}

command command_of(run_job& job, const std::string& sandbox_path, const container* box) {
  if (job.arguments.empty()) job.arguments.push_back(job.executable);
  command call{std::move(job.executable), std::move(job.arguments), std::move(job.environment),
               job.working_folder};
  const std::string seen = box != nullptr ? box->seen_inside(sandbox_path, job.working_folder) : sandbox_path;
  for (auto* texts : {&call.arguments, &call.environment}) {
    for (std::string& text : *texts) fill_in_sandbox(text, seen);
  }
  return call;
}

/// `enclose` puts the command into the container, if there is one.
template <class Function>
std::variant<spawned_job, start_failed> spawn(run_job& job, const std::string& sandbox_path,
                                              const confinement& confined, const Function& enclose) {
  resolve_paths(job, sandbox_path);
  auto stage = start_stage::working_folder;
  try {
    struct stat facts {};
    if (job.working_folder != sandbox_path && ::stat((job.working_folder + "/.").c_str(), &facts) != 0) {
      throw_errno("cannot enter the working folder " + job.working_folder);
    }
    stage = start_stage::input;
    const standard_file input = open_standard_file(job.input, O_RDONLY);
    stage = start_stage::output;
    // Appending lets output and error share a file, under whatever names.
    const int write_flags = O_WRONLY | O_CREAT | O_APPEND | (job.terms.appends ? 0 : O_TRUNC);
    spawned_job spawned{0, open_standard_file(job.output, write_flags),
                        open_standard_file(job.error, write_flags), job.working_folder == sandbox_path};

    stage = confined.box() != nullptr ? start_stage::container : start_stage::execute;
    command call = command_of(job, sandbox_path, confined.box());
    if (confined.box() != nullptr) call = enclose(std::move(call));
    spawned.pid =
        launch(std::move(call),
               {.standard_files = {input.file.get(), spawned.output.file.get(), spawned.error.file.get()},
                .takes_terminal = job.takes_terminal,
                .nice = job.nice,
                .confined = &confined});
    return spawned;
  } catch (const std::exception& error) {
    return start_failed{job.attempt, stage, to_failure(error)};
  }
}

}  // namespace

void fill_in_sandbox(std::string& text, const std::string& sandbox_path) {
  for (std::size_t at = 0; (at = text.find(sandbox_marker, at)) != std::string::npos;) {
    text.replace(at, sandbox_marker.size(), sandbox_path);
  }
}

std::variant<spawned_job, start_failed> spawn_job(run_job job, const std::string& sandbox_path,
                                                  confinement& confined) {
  try {
    confined.begin(job);
  } catch (const std::exception& error) {
    return start_failed{job.attempt, start_stage::sandbox, to_failure(error)};
  }
  container* box = confined.box();
  if (box != nullptr && (job.error.empty() || job.error == "/dev/null")) job.error = box->spare_error_file();
  auto result =
      spawn(job, sandbox_path, confined, [box](command call) { return box->around_job(std::move(call)); });
  if (auto* spawned = std::get_if<spawned_job>(&result)) spawned->confined = &confined;
  return result;
}

std::variant<spawned_job, start_failed> spawn_beside(run_job visitor, const std::string& sandbox_path,
                                                     const confinement& confined) {
  return spawn(visitor, sandbox_path, confined,
               [&](command call) { return confined.box()->around_visitor(std::move(call)); });
}

pid_t spawn_command(command call, std::array<int, 3> standard_files) {
  return launch(std::move(call), {.standard_files = standard_files});
}

}  // namespace troupe::process
