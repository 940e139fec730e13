#include "runtime/system/program.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "runtime/system/c_strings.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/spawn_attributes.hpp"

namespace troupe {

namespace {

descriptor file_in_memory(std::string_view content) {
  descriptor file(::memfd_create("troupe", MFD_CLOEXEC));
  if (!file) throw_errno("cannot create a file in memory");
  write_all(file.get(), content, "a file in memory");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

std::string content_of_file(const descriptor& file) {
  ::lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get(), "a program's output");
}

pid_t spawn_with_files(std::vector<std::string>& words, const std::array<descriptor, 3>& files) {
  const std::vector<char*> argv = c_strings(words);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (std::size_t target = 0; target < files.size(); ++target)
    ::posix_spawn_file_actions_adddup2(&actions, files.at(target).get(), static_cast<int>(target));
  // A node blocks and ignores signals, and holds its helpers' sockets across an exec.
  ::posix_spawn_file_actions_addclosefrom_np(&actions, static_cast<int>(files.size()));
  const spawn_attributes attributes;
  pid_t pid = 0;
  const int failure = ::posix_spawnp(&pid, argv.front(), &actions, attributes.get(), argv.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), "cannot run " + words.front());
  return pid;
}

}  // namespace

program_result run_program(std::vector<std::string> words, std::string_view input,
                           std::chrono::seconds limit) {
  const std::array files{file_in_memory(input), file_in_memory(""), file_in_memory("")};
  const pid_t pid = spawn_with_files(words, files);
  const descriptor process(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  pollfd end{process.get(), POLLIN, 0};
  if (process && ::poll(&end, 1, static_cast<int>(std::chrono::milliseconds(limit).count())) == 0) {
    ::kill(pid, SIGKILL);
    // One that hangs in a device driver does not die.
    if (::poll(&end, 1, 1000) == 0) return {};
  }
  int status = 0;
  while (::waitpid(pid, &status, 0) < 0) {
    if (errno != EINTR) throw_errno("cannot wait for " + words.front());
  }
  return {WIFEXITED(status) ? std::optional(WEXITSTATUS(status)) : std::nullopt, content_of_file(files[1]),
          content_of_file(files[2])};
}

}  // namespace troupe
