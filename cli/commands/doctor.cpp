#include <fmt/format.h>

#include <csignal>
#include <optional>

#include "cli/command.hpp"
#include "cli/doctor/checks.hpp"
#include "cli/options.hpp"
#include "cli/output/terminal.hpp"

namespace troupe::cli {

namespace {

struct examination {
  std::string_view area;
  void (*check)(const doctor::patient&, doctor::findings&);
  /// For what the check throws.
  const char* remedy;
};

constexpr const char* correct_setting =
    "Correct the setting; 'troupe config_val -verbose KNOB' shows its place.";
constexpr const char* read_logs = "Read MasterLog, GatewayLog and LinkLog in $(troupe config_val LOG).";

constexpr examination examinations[] = {
    {"Configuration", doctor::check_knobs, correct_setting},
    {"Folders", doctor::check_folders,
     "Run this as the node's account, and check the folder's mode and owner."},
    {"Node", doctor::check_node, read_logs},
    {"Ports", doctor::check_ports, read_logs},
    {"Certificates", doctor::check_certificates,
     "Restore the folder `identity` from a backup, or remove it and join with a new 'troupe invite'."},
    {"The gateway's certificate", doctor::check_gateway_certificate,
     "Name a chain in PEM in GATEWAY_CERTIFICATE_FILE, and its key in GATEWAY_KEY_FILE."},
    {"Clocks", doctor::check_clocks, read_logs},
    {"Limits", doctor::check_limits, correct_setting},
    {"Mirror", doctor::check_mirror,
     "Start the database, or correct MIRROR_DATABASE_URL. Jobs run meanwhile."},
    {"Login", doctor::check_login,
     "If that gateway runs and can be reached, run 'troupe login' again; or end it with 'troupe logout'."},
};

class diagnosis {
public:
  void show(std::string_view area, const doctor::findings& found) {
    using level = doctor::finding::level;
    if (found.all().empty()) return;
    std::string text = fmt::format("{}\n", area);
    for (const doctor::finding& each : found.all()) {
      problems_ += each.gravity == level::problem ? 1 : 0;
      warnings_ += each.gravity == level::warning ? 1 : 0;
      constexpr std::string_view labels[] = {"ok", "warning", "PROBLEM"};
      text += fmt::format("  {:<9}{}\n", labels[static_cast<int>(each.gravity)], printable(each.text));
      if (!each.remedy.empty()) text += fmt::format("{:<11}Fix: {}\n", "", printable(each.remedy));
    }
    write_output(text);
  }

  /// Returns the exit status.
  int conclude() const {
    write_output(fmt::format("\n{} problem{}, {} warning{}.\n", problems_, problems_ == 1 ? "" : "s",
                             warnings_, warnings_ == 1 ? "" : "s"));
    return problems_ > 0 ? 1 : 0;
  }

private:
  int problems_ = 0;
  int warnings_ = 0;
};

int run_doctor(arguments words) {
  options(
      "troupe doctor",
      "Checks this machine's configuration, folders, ports, certificates, clock and limits, and says how to\n"
      "fix what it finds. It changes nothing. Exits with 1 if there is a problem, and with 0 after warnings.",
      "troupe doctor")
      .parse(words);
  std::signal(SIGPIPE, SIG_IGN);
  diagnosis result;
  std::optional<doctor::patient> node;
  for (const examination& each : examinations) {
    doctor::findings found;
    try {
      if (!node) node.emplace();
      each.check(*node, found);
    } catch (const std::exception& fault) {
      found.problem(fault.what(), each.remedy);
    }
    result.show(each.area, found);
    if (!node) break;
  }
  return result.conclude();
}

const registration doctor_command({"doctor", "", "Check this machine's node, and say what to fix",
                                   run_doctor});

}  // namespace

}  // namespace troupe::cli
