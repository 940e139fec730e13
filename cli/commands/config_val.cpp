#include <fmt/format.h>

#include <tuple>

#include "actors/node/restart_check.hpp"
#include "actors/queue/policy/site_policy.hpp"
#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "runtime/config/audit.hpp"
#include "runtime/config/knobs.hpp"
#include "runtime/config/numbers.hpp"
#include "runtime/config/predefined.hpp"
#include "runtime/config/settings.hpp"
#include "runtime/config/syntax.hpp"
#include "runtime/config/templates.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

struct config_query {
  bool dump = false;
  bool summary = false;
  bool sources = false;
  bool check = false;
  bool verbose = false;
  bool raw = false;
  bool expand = false;
  bool evaluate = false;
  bool defaults = false;
  bool macro = false;
  bool version = false;
  std::string subsystem = "TOOL";
  std::string local_name;
  std::string root;
  std::vector<std::string> names;
};

config_query read_config_query(arguments words) {
  config_query query;
  flags known("troupe config_val [FLAG...] KNOB... | use CATEGORY[:TEMPLATE]",
              "Prints the values of knobs, as this machine's configuration files give them.",
              "troupe config_val -verbose NUM_CPUS");
  known.on("du|mp", "print every knob whose name holds one of the words", query.dump)
      .on("sum|mary", "print what the files and the environment set", query.summary)
      .on("con|fig", "list the files that were read", query.sources)
      .on("check", "list bad values, and knobs that Troupe does not act on; fail if a node would",
          query.check)
      .on("v|erbose", "add where each knob is set, and its default", query.verbose)
      .on("raw", "do not expand macros", query.raw)
      .on("ex|pand", "expand macros in -dump and -summary too", query.expand)
      .on("ev|aluate", "evaluate each value as a ClassAd expression", query.evaluate)
      .on("def|ault", "print the default instead", query.defaults)
      .on("mac|ro", "expand the words themselves, such as '$Fn(SPOOL)'", query.macro)
      .on("sub|system NAME", "look knobs up as this role; also -schedd, -startd and so on", query.subsystem)
      .on("loc|al-name NAME", "prefer NAME.KNOB to KNOB", query.local_name)
      .on("root|-config FILE", "start from this file", query.root)
      .on("vers|ion", "print the version", query.version);
  for (const std::string_view role : {"ma|ster", "sc|hedd", "st|artd", "col|lector", "neg|otiator"}) {
    std::string subsystem = to_upper(role);
    std::erase(subsystem, '|');
    known.on(role, "", [&query, subsystem](flag_reader&) { query.subsystem = subsystem; });
  }
  for (const char* spec : {"n|ame", "p|ool", "ad|dress", "used", "unused"}) {
    known.refuse(spec, "Troupe reads this machine's files, and asks no running node");
  }
  for (const char* spec : {"set", "unset", "rset", "runset", "write|config"}) {
    known.refuse(spec, "edit the configuration file, and restart the node");
  }
  query.names = known.ignore("deb|ug").ignore("mix|edcase").ignore("tr|ace").parse(words);
  return query;
}

std::string shown_value(const config::settings& source, const config::definition& found,
                        const config_query& query) {
  const bool listing = query.dump || query.summary;
  if (query.raw || (listing && !query.expand && !query.evaluate)) return std::string(trim(found.value));
  std::string value = source.string(found.name);
  const auto result = query.evaluate ? config::evaluate_text(value) : std::nullopt;
  return result ? result->as_string().value_or(classad::to_string(*result)) : value;
}

/// In the form that reads back as configuration.
void print_definition(const config::definition& found, const std::string& value, const config_query& query) {
  if (value.find('\n') == std::string::npos) {
    fmt::print("{} = {}\n", found.name, value);
  } else {
    fmt::print("{} @=end\n{}\n@end\n", found.name, value);
  }
  if (!query.verbose) return;
  fmt::print(" # at: {}{}\n # raw: {} = {}\n", to_string(found.where),
             found.from_template.empty() ? "" : ", use " + found.from_template, found.name,
             one_line(trim(found.value)));
  if (const auto* knob = config::find_knob(found.name); knob && !knob->default_value.empty()) {
    fmt::print(" # default: {}\n", knob->default_value);
  }
  fmt::print("\n");
}

void print_listing(const config::settings& source, const config_query& query) {
  config::name_set names;
  for (const auto& set : source.definitions()) names.insert(set.name);
  if (query.dump) {
    for (const auto& knob : config::knobs()) names.emplace(knob.name);
    for (const auto name : config::predefined_names()) names.emplace(name);
  }
  fmt::print("# Configuration from machine: {}\n\n", source.string("FULL_HOSTNAME"));
  // With no subsystem, SCHEDD.A does not stand in for A, so each appears once.
  const config::settings plain = source.for_subsystem("");
  for (const std::string& name : names) {
    const auto is_part = [&](const std::string& word) {
      return to_lower(name).find(to_lower(word)) != std::string::npos;
    };
    if (!query.names.empty() && std::ranges::none_of(query.names, is_part)) continue;
    const auto found = plain.definition_of(name).value();
    print_definition(found, shown_value(source, found, query), query);
  }
  fmt::print("# Contributing configuration file(s):\n");
  for (const auto& file : source.files()) fmt::print("#\t{}\n", file);
}

int print_knobs(const config::settings& source, const config_query& query) {
  int status = 0;
  for (const std::string& name : query.names) {
    if (query.macro) {
      fmt::print("{}\n", source.expand(name));
    } else if (const auto found = source.definition_of(name); !found || trim(found->value).empty()) {
      std::fflush(stdout);
      fmt::print(stderr, "Not defined: {}\n", name);
      status = 1;
    } else if (query.verbose) {
      print_definition(*found, shown_value(source, *found, query), query);
    } else {
      fmt::print("{}\n", shown_value(source, *found, query));
    }
  }
  return status;
}

void print_sources(const config::settings& source) {
  const auto& files = source.files();
  fmt::print("Configuration source:\n\t{}\n", files.empty() ? "none" : files.front());
  if (files.size() > 1) fmt::print("Local configuration source{}:\n", files.size() > 2 ? "s" : "");
  for (std::size_t i = 1; i < files.size(); ++i) fmt::print("\t{}\n", files[i]);
}

/// The first value that a node's roles would refuse.
std::optional<std::string> fault_in_values(const config_query& query) {
  try {
    const config::settings knobs = query.root.empty() ? config::settings::load("MASTER")
                                                      : config::settings::load_file(query.root, "MASTER");
    // Also without the role SCHEDD, since a site's rules are often written on another machine.
    std::ignore = actors::queue::site_policy(knobs.for_subsystem("SCHEDD"));
    actors::node::rehearse_start(knobs);
  } catch (const std::runtime_error& fault) {
    return fault.what();
  }
  return std::nullopt;
}

int print_audit(const config::settings& source, const config_query& query) {
  const auto report = config::audit(source);
  const auto fault = query.defaults ? std::nullopt : fault_in_values(query);
  for (const auto& knob : report.refused) fmt::print("ERROR: {}\n", knob.message);
  if (fault) fmt::print("ERROR: {}\n", *fault);
  for (const auto& knob : report.ignored) fmt::print("WARNING: {}\n", knob.message);
  return report.refused.empty() && !fault ? 0 : 1;
}

void print_templates(std::string_view wanted) {
  const auto [category, name] = config::cut_at(wanted, ':');
  const auto text = config::find_template(category, name.value_or(""));
  if (!text) throw input_error(fmt::format("Not defined: use {}", wanted));
  fmt::print("use {} {}\n", wanted, name ? "is" : "accepts");
  if (name) {
    for (const auto& line : split_list(*text, "\n")) fmt::print("\t{}\n", line);
    return;
  }
  for (const auto& each : config::templates()) {
    if (iequals(each.category, category)) fmt::print("  {}\n", each.name);
  }
}

config::settings load_queried(const config_query& query) {
  if (query.defaults) return config::settings::from_text("", query.subsystem);
  if (!query.root.empty()) return config::settings::load_file(query.root, query.subsystem, query.local_name);
  return config::settings::load(query.subsystem, query.local_name);
}

int run_config_val(arguments words) {
  const config_query query = read_config_query(words);
  if (query.version) {
    print_version();
    return 0;
  }
  if (query.names.size() > 1 && iequals(query.names[0], "use")) {
    for (const auto& wanted : std::span(query.names).subspan(1)) print_templates(wanted);
    return 0;
  }
  const config::settings source = load_queried(query);
  for (const auto& text : source.warnings()) warn(text);
  if (query.sources) print_sources(source);
  if (query.check) return print_audit(source, query);
  if (query.dump || query.summary) {
    print_listing(source, query);
    return 0;
  }
  if (query.names.empty() && !query.sources) throw input_error("name a knob, or try --help");
  return print_knobs(source, query);
}

const registration config_val_command({"config_val", "condor_config_val", "Print the value of a knob",
                                       run_config_val});

}  // namespace

}  // namespace troupe::cli
