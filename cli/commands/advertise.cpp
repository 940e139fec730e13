#include <fmt/format.h>
#include <unistd.h>

#include "cli/client/destination.hpp"
#include "cli/client/reply.hpp"
#include "cli/command.hpp"
#include "runtime/classad/forms.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

struct advertising_verb {
  bool invalidates = false;
  /// The MyType that it is about. Empty where the ads must say.
  std::string type;
};

advertising_verb read_advertising_verb(const std::string& word) {
  constexpr std::pair<const char*, const char*> types[] = {
      {"STARTD", "Machine"},      {"SCHEDD", "Scheduler"},     {"MASTER", "DaemonMaster"},
      {"SUBMITTOR", "Submitter"}, {"COLLECTOR", "Collector"},  {"NEGOTIATOR", "Negotiator"},
      {"GATEWAY", "Gateway"},     {"CKPT_SRVR", "CkptServer"}, {"HAD", "HAD"},
      {"LICENSE", "License"},     {"STORAGE", "Storage"},      {"GRID", "Grid"}};
  if (iequals(word, "UPDATE_AD_GENERIC")) return {};
  if (iequals(word, "INVALIDATE_ADS_GENERIC")) return {.invalidates = true};
  for (const auto& [part, type] : types) {
    if (iequals(word, fmt::format("UPDATE_{}_AD", part))) return {false, type};
    if (iequals(word, fmt::format("INVALIDATE_{}_ADS", part))) return {true, type};
  }
  throw input_error(
      fmt::format("'{}' is no command such as UPDATE_AD_GENERIC or INVALIDATE_STARTD_ADS", word));
}

std::vector<classad::ad> read_posted_ads(const std::string& file, bool multiple) {
  const std::string name = file == "-" ? "standard input" : file;
  auto ads = classad::parse_ads(file == "-" ? read_all(STDIN_FILENO, name) : read_file(file), name);
  if (ads.empty()) throw input_error(name + " holds no ad");
  if (multiple) return ads;
  // Without -multiple, blank lines mean nothing.
  classad::ad whole;
  for (const classad::ad& part : ads) {
    if (whole.contains("Name") && part.contains("Name"))
      throw input_error(name + " holds several ads; use -multiple");
    whole.update(part);
  }
  return {whole};
}

int run_advertise(arguments words) {
  flags line(
      "troupe advertise [-multiple] [COMMAND [FILE]]",
      "Posts ads to the collector, or with INVALIDATE_... removes posted ones. They are shown by\n"
      "'troupe status' until they expire, and are never matched. Without FILE it reads standard input.",
      "troupe advertise -multiple UPDATE_AD_GENERIC licences.ads");
  bool multiple = false;
  destination where;
  line.on("m|ultiple", "many ads, between blank lines", multiple);
  line.on("p|ool HOST[:PORT]", "the pool, which must be this node's", where.pool);
  line.on("t|cp", "", [](flag_reader&) {}).ignore("u|dp").with_common_flags();
  const auto operands = line.parse(words, [](std::string_view word) { return word == "-"; });
  if (operands.size() > 2) throw input_error("troupe advertise takes one command and one file");

  const advertising_verb verb = operands.empty() ? advertising_verb{} : read_advertising_verb(operands[0]);
  std::vector<classad::expr> ads;
  for (classad::ad& ad : read_posted_ads(operands.size() > 1 ? operands[1] : "-", multiple)) {
    const classad::name type_key = verb.invalidates ? "TargetType" : "MyType";
    if (!verb.type.empty() && !ad.contains(type_key)) ad.set(type_key, verb.type);
    ads.emplace_back(classad::value(std::move(ad)));
  }
  const auto given = std::ssize(ads);
  const classad::ad body{{verb.invalidates ? "invalidate" : "update", classad::value(std::move(ads))}};
  const auto reply = connect(config::settings::load(), where)
                         .request({.method = "POST", .path = "/v1/ads", .body = to_json(body)});
  const std::int64_t count = required_integer(reply, "count");
  if (verb.invalidates) {
    fmt::print("Removed {} ad{}.\n", count, count == 1 ? "" : "s");
    return 0;
  }
  fmt::print("Sent {} of {} ad{} to the collector.\n", count, given, given == 1 ? "" : "s");
  return count == given ? 0 : 1;
}

const registration advertise_command({"advertise", "condor_advertise", "Post ads to the collector",
                                      run_advertise});

}  // namespace

}  // namespace troupe::cli
