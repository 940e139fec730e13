#include "runtime/process/process_tree.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "runtime/process/folders.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/text.hpp"

namespace troupe::process {
namespace {

enum stat_index : std::uint8_t {
  user_ticks = 14,
  system_ticks = 15,
  reaped_user_ticks = 16,
  reaped_system_ticks = 17,
  resident_pages = 24,
};

void add_children(pid_t pid, const std::string& thread, std::vector<pid_t>& children) {
  for (const auto& word : split_list(read_proc(fmt::format("{}/task/{}/children", pid, thread)))) {
    if (const auto child = to_integer(word)) children.push_back(static_cast<pid_t>(*child));
  }
}

}  // namespace

std::string read_proc(const std::string& path) {
  const descriptor file(::open(("/proc/" + path).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 2048> buffer;
  for (ssize_t count = 0; (count = ::read(file.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return text;
}

std::vector<std::int64_t> stat_fields(pid_t pid) {
  const std::string text = read_proc(fmt::format("{}/stat", pid));
  // Field 2 is the process's name in parentheses, and may hold anything.
  const auto name_end = text.rfind(')');
  if (name_end == std::string::npos) return {};
  std::vector<std::int64_t> fields{0, pid, 0};
  for (const auto& word : split_list(std::string_view(text).substr(name_end + 1))) {
    fields.push_back(to_integer(word).value_or(0));
  }
  return fields;
}

std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  const pid_t self = ::getpid();
  add_children(self, std::to_string(self), children);
  return children;
}

void kill_child(pid_t child) {
  siginfo_t ignored{};
  const int without_reaping = WEXITED | WNOHANG | WNOWAIT | __WALL;
  if (child <= 1 || ::waitid(P_PID, static_cast<id_t>(child), &ignored, without_reaping) != 0) return;
  // A session that a descendant made holds descendants only. No process returns to a session that it left.
  const pid_t session = ::getsid(child);
  const pid_t group = ::getpgid(child);
  if (session > 1 && session != ::getsid(0) && group > 1) ::kill(-group, SIGKILL);
  ::kill(child, SIGKILL);
}

void visit_descendants(const std::function<void(pid_t)>& visit) {
  for (auto pending = own_children(); !pending.empty();) {
    const pid_t pid = pending.back();
    pending.pop_back();
    visit(pid);
    const descriptor threads(::open(fmt::format("/proc/{}/task", pid).c_str(), O_RDONLY | O_CLOEXEC));
    for (const auto& thread : list_folder(threads.get())) add_children(pid, thread, pending);
  }
}

std::int64_t unreclaimable_memory_kib() {
  std::int64_t total = 0;
  visit_descendants([&](pid_t pid) {
    auto words = split_list(read_proc(fmt::format("{}/smaps_rollup", pid)));
    // A process may have closed that file to its own account.
    if (words.empty()) words = split_list(read_proc(fmt::format("{}/status", pid)));
    for (std::size_t next = 1; next < words.size(); ++next) {
      const std::string& key = words[next - 1];
      if (key == "Pss_Anon:" || key == "Pss_Shmem:" || key == "RssAnon:" || key == "RssShmem:")
        total += to_integer(words[next]).value_or(0);
    }
  });
  return total;
}

usage sample_descendants() {
  const std::int64_t tick_us = 1'000'000 / ::sysconf(_SC_CLK_TCK);
  const std::int64_t page_kib = ::sysconf(_SC_PAGESIZE) / 1024;
  usage total;
  // Parents come before their children, so a child that is reaped meanwhile is missed, not counted twice.
  visit_descendants([&](pid_t pid) {
    const auto fields = stat_fields(pid);
    if (fields.size() <= resident_pages) return;
    total.user_cpu_us += (fields[user_ticks] + fields[reaped_user_ticks]) * tick_us;
    total.system_cpu_us += (fields[system_ticks] + fields[reaped_system_ticks]) * tick_us;
    total.peak_memory_kib += fields[resident_pages] * page_kib;
  });
  return total;
}

}  // namespace troupe::process
