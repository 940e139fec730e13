#include "actors/execute/transfer_plugins.hpp"

#include <fmt/format.h>

#include <set>
#include <stdexcept>

#include "runtime/classad/forms.hpp"
#include "runtime/system/program.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::execute {

namespace {

classad::ad ask_plugin(const std::string& path, std::chrono::seconds limit) {
  if (!path.starts_with('/')) throw std::runtime_error(path + " is not an absolute path");
  const program_result answer = run_program({path, "-classad"}, "", limit);
  if (!answer.exit_code) throw std::runtime_error(path + " -classad was killed, or took too long");
  if (answer.exit_code != 0)
    throw std::runtime_error(fmt::format("{} -classad exited with status {}", path, *answer.exit_code));
  classad::ad abilities = classad::parse_ad(answer.output, "the output of " + path);
  if (split_list(abilities.string("SupportedMethods").value_or("")).empty())
    throw std::runtime_error(path + " -classad names no SupportedMethods");
  return abilities;
}

}  // namespace

void add_transfer_plugins(const config::settings& knobs, launch_settings& machine) {
  const classad::name offered{"HasFileTransferPluginMethods"};
  if (!knobs.boolean("ENABLE_URL_TRANSFERS")) return machine.attributes.set(offered, "");
  machine.urls.plugin_lifetime_s =
      static_cast<int>(knobs.integer("MAX_FILE_TRANSFER_PLUGIN_LIFETIME", 1, 1'000'000'000));
  const std::chrono::seconds limit(knobs.integer("FILETRANSFER_PLUGIN_CLASSAD_TIMEOUT", 1, 3600));
  std::set<std::string> schemes{"file", "http", "https"};
  std::vector<std::string> errors;
  for (const std::string& path : knobs.list("FILETRANSFER_PLUGINS")) {
    try {
      const classad::ad abilities = ask_plugin(path, limit);
      const bool takes_lists = abilities.boolean("MultipleFileSupport").value_or(false);
      for (const std::string& scheme : split_list(to_lower(*abilities.string("SupportedMethods")))) {
        machine.urls.plugins.push_back({scheme, path, takes_lists});
        schemes.insert(scheme);
      }
      for (const std::string& name : split_list(abilities.string("StartdAttrs").value_or(""))) {
        if (const classad::expr* given = abilities.find(name)) machine.attributes.set(name, *given);
      }
    } catch (const std::exception& fault) {
      fmt::print(stderr, "WARNING: FILETRANSFER_PLUGINS: {}\n", errors.emplace_back(one_line(fault.what())));
    }
  }
  machine.attributes.set(offered, fmt::to_string(fmt::join(schemes, ",")));
  if (!errors.empty())
    machine.attributes.set("FileTransferPluginErrors", fmt::to_string(fmt::join(errors, "; ")));
}

}  // namespace troupe::actors::execute
