#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "cli/command.hpp"
#include "cli/options.hpp"
#include "net/certificate.hpp"
#include "runtime/system/account.hpp"
#include "runtime/system/error.hpp"

namespace troupe::cli {

namespace {

/// One for each program, so that two installations do not take each other's names.
std::filesystem::path usual_link_folder(const std::filesystem::path& program) {
  const auto absolute_in = [](const char* variable) {
    const char* value = std::getenv(variable);
    return std::filesystem::path(value != nullptr && *value == '/' ? value : "");
  };
  std::filesystem::path data = absolute_in("XDG_DATA_HOME");
  if (data.empty()) {
    const std::filesystem::path home = absolute_in("HOME");
    data =
        (home.empty() ? std::filesystem::path(home_folder(user_name(::geteuid()))) : home) / ".local/share";
  }
  return data / "troupe/commands" / net::sha256_hex(program.native()).substr(0, 12);
}

/// Replaces nothing, since what is there may be a real HTCondor's.
void link_every_name(const std::filesystem::path& folder, const std::filesystem::path& program) {
  std::vector<std::filesystem::path> links{folder / "troupe"};
  for (const command& each : commands()) {
    if (!each.condor_name.empty()) links.push_back(folder / each.condor_name);
  }
  for (const std::filesystem::path& link : links) {
    std::error_code dangling;
    if (exists(symlink_status(link)) && !equivalent(link, program, dangling))
      throw input_error(fmt::format("{} is not this program; choose another --folder", link.native()));
  }
  create_directories(folder);
  for (const std::filesystem::path& link : links) {
    if (::symlink(program.c_str(), link.c_str()) != 0 && errno != EEXIST)
      throw_errno("cannot create " + link.string());
  }
}

/// In quotes that sh, csh and fish all read alike.
std::string quoted_for_any_shell(std::string_view text) {
  std::string word = "'";
  for (const char c : text)
    word += c == '\'' || c == '\\' || c == '!' ? fmt::format("'\\{}'", c) : std::string{c};
  return word + "'";
}

std::string path_statement(std::string_view shell, const std::string& folder) {
  if (folder.find_first_of(":\n") != std::string::npos)
    throw input_error(fmt::format("PATH cannot hold {}, for its colon or newline; give a --folder", folder));
  const std::string word = quoted_for_any_shell(folder);
  if (shell == "sh" || shell == "bash" || shell == "zsh")
    return fmt::format("export PATH={}:\"$PATH\"", word);
  if (shell == "csh" || shell == "tcsh") return fmt::format("setenv PATH {}:\"$PATH\"", word);
  if (shell == "fish") return fmt::format("set -gx PATH {} $PATH", word);
  throw input_error(fmt::format("--shell takes sh, bash, zsh, csh, tcsh or fish, not '{}'", shell));
}

int run_env(arguments words) {
  std::string shell = "sh";
  std::string chosen;
  options(
      "troupe env",
      "Prints a shell statement that puts condor_submit, condor_q and HTCondor's other names on the PATH.\n"
      "They are links in a folder of your own, so a real HTCondor stays as it is.",
      "eval \"$(troupe env)\"")
      .value("--shell", "SHELL", "sh (also for bash and zsh), csh or fish", shell)
      .value("--folder", "FOLDER", "where the links go, in place of a folder under ~/.local/share/troupe",
             chosen)
      .parse(words);
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
  const std::filesystem::path folder =
      chosen.empty() ? usual_link_folder(program) : std::filesystem::absolute(chosen).lexically_normal();
  const std::string statement = path_statement(shell, folder);
  link_every_name(folder, program);
  fmt::print("{}\n", statement);
  return 0;
}

const registration env_command({"env", "", "Put HTCondor's command names on the PATH", run_env});

}  // namespace

}  // namespace troupe::cli
