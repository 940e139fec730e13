#include "runtime/config/surroundings.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <random>
#include <system_error>
#include <utility>

#include "runtime/system/c_strings.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/text.hpp"

namespace troupe::config {

namespace {

/// Splits at blanks. Only a line wholly in double quotes may group words, with single quotes.
std::vector<std::string> command_words(std::string_view line) {
  line = trim(line);
  if (line.size() < 2 || line.front() != '"' || line.back() != '"') return split_list(line, " \t");
  line = line.substr(1, line.size() - 2);
  std::vector<std::string> words;
  bool in_word = false;
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (!quoted && (c == ' ' || c == '\t')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool doubled = i + 1 < line.size() && line[i + 1] == c && (c == '"' || (c == '\'' && quoted));
    if (doubled) ++i;
    if (c == '\'' && !doubled) {
      quoted = !quoted;
    } else {
      words.back() += c;
    }
  }
  return words;
}

pid_t spawn_writing_to(int output, std::vector<std::string> words, std::vector<std::string> environment) {
  const std::vector<char*> argv = c_strings(words);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // A file helper has every signal blocked.
  posix_spawnattr_t manner;
  sigset_t none;
  ::sigemptyset(&none);
  ::posix_spawnattr_init(&manner);
  ::posix_spawnattr_setsigmask(&manner, &none);
  ::posix_spawnattr_setflags(&manner, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int failure =
      ::posix_spawnp(&child, argv[0], &actions, &manner, argv.data(), c_strings(environment).data());
  ::posix_spawnattr_destroy(&manner);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw input_error(fmt::format("cannot run {}: {}", words[0], std::generic_category().message(failure)));
  }
  return child;
}

int reap(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw_errno("cannot wait for a command");
  }
  return status;
}

class sealed : public surroundings {
public:
  std::optional<std::string> variable(std::string_view name) override {
    refuse(fmt::format("read the environment variable {}", name));
  }
  std::optional<std::string> file(const std::string& path) override { refuse("read the file " + path); }
  std::string command_output(const std::string& line) override { refuse("run the command " + line); }
  void save_file(const std::string& path, std::string_view) override { refuse("write the file " + path); }
  std::string working_folder() override { refuse("use the working folder"); }

  std::uint64_t random(std::uint64_t highest) override {
    thread_local std::mt19937_64 engine(std::random_device{}());
    return std::uniform_int_distribution<std::uint64_t>(0, highest)(engine);
  }

private:
  [[noreturn]] static void refuse(const std::string& what) {
    throw input_error(fmt::format("a description that is expanded here cannot {}", what));
  }
};

class local : public sealed {
public:
  std::optional<std::string> variable(std::string_view name) override {
    const char* value = std::getenv(std::string(name).c_str());
    return value ? std::optional<std::string>(value) : std::nullopt;
  }

  std::optional<std::string> file(const std::string& path) override {
    try {
      return read_file(path);
    } catch (const std::system_error& error) {
      if (error.code() == std::errc::no_such_file_or_directory) return std::nullopt;
      throw input_error(error.what());
    }
  }

  std::string command_output(const std::string& line) override {
    std::vector<std::string> words = command_words(line);
    if (words.empty()) throw input_error("the command is empty");
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot create a pipe");
    const descriptor reading(ends[0]);
    const pid_t child = spawn(descriptor(ends[1]).get(), std::move(words));
    std::string output;
    try {
      output = read_all(reading.get(), "the output of " + line);
    } catch (...) {
      ::kill(child, SIGKILL);
      reap(child);
      throw;
    }
    const int status = reap(child);
    if (WIFSIGNALED(status)) throw input_error(fmt::format("'{}' died of signal {}", line, WTERMSIG(status)));
    if (status != 0) throw input_error(fmt::format("'{}' exited with status {}", line, WEXITSTATUS(status)));
    return output;
  }

  void save_file(const std::string& path, std::string_view bytes) override {
    try {
      replace_file(path, bytes);
    } catch (const std::system_error& error) {
      throw input_error(error.what());
    }
  }

  std::string working_folder() override { return std::filesystem::current_path(); }

private:
  virtual pid_t spawn(int output, std::vector<std::string> words) const {
    return spawn_writing_to(output, std::move(words), own_environment());
  }
};

class elsewhere : public local {
public:
  elsewhere(std::string folder, std::vector<std::string> environment)
      : folder_(std::move(folder)), environment_(std::move(environment)) {}

  std::optional<std::string> variable(std::string_view name) override {
    const std::string start = std::string(name) + '=';
    for (const std::string& entry : environment_) {
      if (entry.starts_with(start)) return entry.substr(start.size());
    }
    return std::nullopt;
  }
  std::optional<std::string> file(const std::string& path) override { return local::file(folder_ / path); }
  void save_file(const std::string& path, std::string_view bytes) override {
    local::save_file(folder_ / path, bytes);
  }
  std::string working_folder() override { return folder_; }

private:
  /// `env` finds the program by the PATH that it is given, which posix_spawnp would not.
  pid_t spawn(int output, std::vector<std::string> words) const override {
    words.insert(words.begin(), {"/usr/bin/env", "-C", folder_, "--"});
    return spawn_writing_to(output, std::move(words), environment_);
  }

  std::filesystem::path folder_;
  std::vector<std::string> environment_;
};

}  // namespace

surroundings& local_surroundings() {
  static local instance;
  return instance;
}

std::unique_ptr<surroundings> surroundings_in(std::string folder, std::vector<std::string> environment) {
  return std::make_unique<elsewhere>(std::move(folder), std::move(environment));
}

std::vector<std::string> own_environment() {
  std::vector<std::string> entries;
  for (char** next = environ; *next != nullptr; ++next) entries.emplace_back(*next);
  return entries;
}

surroundings& sealed_surroundings() {
  static sealed instance;
  return instance;
}

}  // namespace troupe::config
