#include "runtime/process/keeper/urls/url_transfer.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <map>
#include <tuple>

#include "runtime/process/failures.hpp"
#include "runtime/process/folders.hpp"
#include "runtime/process/keeper/urls/movers.hpp"
#include "runtime/process/launch/identity.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/process_tree.hpp"
#include "runtime/process/stream/output_receiver.hpp"
#include "runtime/process/stream/packer.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"
#include "runtime/system/web_url.hpp"

namespace troupe::process {
namespace {

/// Well within what a pipe holds, so that the child never waits to be read.
constexpr std::size_t longest_last_words = 2000;

/// By the rules of any other transfer: whole or not at all, and synced.
void move_within_machine(const url_batch& batch, const url_file& file) {
  const std::string named = path_in_file_url(file.url);
  if (named.empty()) throw std::runtime_error("a file URL must begin with file:///");
  const std::string& target = batch.uploads ? named : file.path;
  packer source({{batch.uploads ? file.path : named, "file"}});
  output_receiver receiver(
      {folder_of(target), {.names = {"file"}}, {{"file", target}}, /*makes_folder=*/true});
  for (chunk part; !part.last;) {
    part = source.next();
    if (const failure failed = receiver.take(part)) throw reported_failure(failed);
  }
}

void check_source(const url_file& file) {
  struct stat facts {};
  if (::stat(file.path.c_str(), &facts) != 0) throw_errno("cannot read " + file.path);
  if (!S_ISREG(facts.st_mode)) throw std::runtime_error(file.path + " is not a plain file");
}

failure blame(const url_batch& batch, const url_file& file, const failure& cause) {
  std::string text = cause.text;
  for (const url_file& each : batch.files) text = without_secrets_of(each.url, std::move(text));
  const std::string act = batch.uploads ? fmt::format("send {} to", last_component(file.path)) : "fetch";
  return {cause.number, fmt::format("cannot {} {}: {}", act, url_to_show(file.url), text)};
}

failure move_all(const url_batch& batch) {
  std::map<std::string, const transfer_plugin*, iless> plugins;
  for (const transfer_plugin& each : batch.options.plugins) plugins[each.scheme] = &each;
  // By path, since one program may serve several schemes.
  std::map<std::string, std::vector<url_file>> for_plugins;
  const url_file* current = nullptr;
  try {
    // First for all of them, so that a job with a missing output delivers no other.
    for (const url_file& file : batch.files) {
      current = &file;
      if (batch.uploads) check_source(file);
      if (!batch.uploads) remove_tree(file.path);
    }
    for (const url_file& file : batch.files) {
      current = &file;
      const std::string_view scheme = url_scheme(file.url);
      if (const auto found = plugins.find(scheme); found != plugins.end()) {
        for_plugins[found->second->path].push_back(file);
      } else if (is_web_url(file.url)) {
        move_over_web(batch, file);
      } else if (iequals(scheme, "file")) {
        move_within_machine(batch, file);
      } else {
        throw std::runtime_error(fmt::format("this machine has no plugin for {}://", scheme));
      }
    }
    for (const auto& [program, files] : for_plugins) {
      current = &files.front();
      const transfer_plugin* plugin = plugins.find(url_scheme(current->url))->second;
      if (const auto [place, failed] = move_by_plugin(batch, *plugin, files); failed)
        return blame(batch, files.at(place), failed);
    }
  } catch (const std::exception& error) {
    return blame(batch, *current, to_failure(error));
  }
  return {};
}

[[noreturn]] void become_mover(const url_batch& batch, pid_t keeper, int last_words) noexcept {
  constexpr int words_fd = STDERR_FILENO + 1;
  if (last_words != words_fd) ::dup3(last_words, words_fd, O_CLOEXEC);
  ::closefrom(words_fd + 1);
  // In a session of its own, it and its plugins end by one signal.
  if (!give_up_root() || ::setsid() < 0) ::_exit(1);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != keeper) ::_exit(1);
  ::prctl(PR_SET_NAME, batch.uploads ? "troupe-send" : "troupe-fetch");
  const failure failed = move_all(batch);
  if (!failed) ::_exit(0);
  const std::string words = fmt::format("{} {}", failed.number, failed.text).substr(0, longest_last_words);
  std::ignore = ::write(words_fd, words.data(), words.size());
  ::_exit(1);
}

}  // namespace

url_transfer::url_transfer(const url_batch& batch) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) throw_errno("cannot start the transfer of URLs");
  last_words_ = descriptor(ends[0]);
  const descriptor child_end(ends[1]);
  const pid_t keeper = ::getpid();
  pid_ = ::fork();
  if (pid_ < 0) throw_errno("cannot start the transfer of URLs");
  if (pid_ == 0) become_mover(batch, keeper, child_end.get());
}

int url_transfer::end() {
  int status = -1;
  if (pid_ <= 1) return status;
  kill_child(pid_);
  ::waitpid(std::exchange(pid_, 0), &status, 0);
  return status;
}

bool url_transfer::finished() {
  if (pid_ == 0) return true;
  // Not reaped yet, so that its id still names whatever a plugin has left running.
  siginfo_t news{};
  if (::waitid(P_PID, static_cast<id_t>(pid_), &news, WEXITED | WNOHANG | WNOWAIT) == 0 && news.si_pid == 0)
    return false;
  if (end() == 0) return true;
  std::string words(longest_last_words, '\0');
  words.resize(
      static_cast<std::size_t>(std::max<ssize_t>(::read(last_words_.get(), words.data(), words.size()), 0)));
  const auto blank = words.find(' ');
  failed_ = {0, "the process that moved the job's URLs was killed"};
  if (blank != std::string::npos)
    failed_ = {static_cast<int>(to_integer(words.substr(0, blank)).value_or(0)),
               one_line(words.substr(blank + 1))};
  return true;
}

}  // namespace troupe::process
