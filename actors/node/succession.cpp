#include "actors/node/succession.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "runtime/config/surroundings.hpp"
#include "runtime/system/c_strings.hpp"
#include "runtime/system/codec.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/spawn_attributes.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::node {

namespace {

/// Holds the version of the testament that the checked program would get.
constexpr const char* check_variable = "TROUPE_RESTART_CHECK";
/// Holds the descriptor of a file with the testament.
constexpr const char* testament_variable = "TROUPE_TESTAMENT";

/// Shorter than the gateway waits for the answer.
constexpr std::chrono::seconds check_timeout{25};

/// A check cannot tell whether a node would start with other values of these.
constexpr const char* fixed_knobs[] = {"LOCAL_DIR", "SPOOL", "DAEMON_LIST", "NETWORK_INTERFACE",
                                       "GATEWAY_PORT"};

/// What a checked program prints.
std::string confirmation(const config::settings& knobs) {
  std::string lines = "ready\n";
  for (const char* knob : fixed_knobs) lines += knobs.string(knob) + '\n';
  return lines;
}

descriptor memory_file() {
  descriptor file(::memfd_create("troupe", MFD_CLOEXEC));
  if (!file) throw_errno("cannot create a file in memory");
  return file;
}

std::string read_from_start(const descriptor& file) {
  ::lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get(), "a file in memory", SIZE_MAX / 2);
}

std::vector<std::string> environment_with(const char* variable, int value) {
  std::vector<std::string> entries = config::own_environment();
  entries.insert(entries.begin(), fmt::format("{}={}", variable, value));
  return entries;
}

/// Returns its wait status, or nothing if it had to be killed.
std::optional<int> await_check(pid_t child) {
  const descriptor process(static_cast<int>(::syscall(SYS_pidfd_open, child, 0)));
  pollfd end{process.get(), POLLIN, 0};
  const bool ended = ::poll(&end, 1, std::chrono::milliseconds(check_timeout).count()) == 1;
  if (!ended) ::kill(child, SIGKILL);
  int status = 0;
  ::waitpid(child, &status, 0);
  return ended ? std::optional(status) : std::nullopt;
}

}  // namespace

successor::successor()
    // Unlike /proc/self/exe, this path follows a link that is later pointed at a new release.
    : program_(std::filesystem::absolute(
          reinterpret_cast<const char*>(::getauxval(AT_EXECFN)))) {  // NOLINT(performance-no-int-to-ptr)
  const std::string line = read_file("/proc/self/cmdline");
  for (std::size_t at = 0; at < line.size(); at += words_.back().size() + 1) words_.emplace_back(&line[at]);
}

std::string successor::find_fault(const config::settings& knobs) const try {
  const descriptor output = memory_file();
  const descriptor errors = memory_file();
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, errors.get(), STDERR_FILENO);
  ::posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  auto words = words_;
  auto entries = environment_with(check_variable, testament::current_version);
  const spawn_attributes attributes;
  pid_t child = 0;
  const int failure = ::posix_spawn(&child, program_.c_str(), &actions, attributes.get(),
                                    c_strings(words).data(), c_strings(entries).data());
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure != 0)
    return fmt::format("cannot run {}: {}", program_, std::generic_category().message(failure));

  const std::optional<int> status = await_check(child);
  if (!status)
    return fmt::format("{} did not read its configuration in {} s", program_, check_timeout.count());
  const std::string said = read_from_start(output);
  if (*status == 0 && said == confirmation(knobs)) return "";
  if (*status == 0 && said.starts_with("ready\n"))
    return fmt::format("to change one of {}, stop the node and start it again", fmt::join(fixed_knobs, ", "));
  const std::string complaint = read_from_start(errors);
  std::string_view cause = trim(complaint);
  if (constexpr std::string_view mark = "ERROR: "; cause.starts_with(mark)) cause.remove_prefix(mark.size());
  return cause.empty() ? program_ + " does not work as a node" : std::string(cause.substr(0, 4000));
} catch (const std::system_error& fault) {
  return fault.what();
}

void successor::take_over(const testament& left, const rlimit& descriptors) const {
  const descriptor file = memory_file();
  write_all(file.get(), encode(left), "the state for the next process");
  for (const int kept : {file.get(), left.lock}) ::fcntl(kept, F_SETFD, 0);
  auto words = words_;
  auto entries = environment_with(testament_variable, file.get());
  std::fflush(nullptr);
  ::setrlimit(RLIMIT_NOFILE, &descriptors);
  ::execve(program_.c_str(), c_strings(words).data(), c_strings(entries).data());
  throw_errno("cannot run " + program_);
}

bool started_for_check() {
  const char* version = std::getenv(check_variable);
  if (version && to_integer(version) != testament::current_version)
    throw input_error("the new program cannot adopt this version's jobs; stop the node and start it again");
  return version != nullptr;
}

void confirm_check(const config::settings& knobs) {
  fmt::print("{}", confirmation(knobs));
}

std::optional<testament> read_testament() {
  const char* number = std::getenv(testament_variable);
  if (!number) return std::nullopt;
  const descriptor file(static_cast<int>(to_integer(number).value_or(-1)));
  ::unsetenv(testament_variable);
  auto left = decode<testament>(read_from_start(file));
  if (left.version != testament::current_version)
    throw input_error("the program was replaced during the restart");
  ::fcntl(left.lock, F_SETFD, FD_CLOEXEC);
  return left;
}

}  // namespace troupe::actors::node
