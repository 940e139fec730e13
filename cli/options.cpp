#include "cli/options.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

options::options(std::string_view name, std::string_view description, std::string_view example)
    : app_(std::make_unique<CLI::App>(std::string(description), std::string(name))) {
  app_->footer(fmt::format("Example:\n  {}", example));
  app_->set_help_flag("-h,--help", "print this text");
}

options::~options() = default;

options& options::flag(std::string_view names, std::string_view help, bool& given) {
  app_->add_flag_callback(
      std::string(names), [&given] { given = true; }, std::string(help));
  return *this;
}

options& options::value(std::string_view names, std::string_view placeholder, std::string_view help,
                        std::string& text) {
  app_->add_option(std::string(names), text, std::string(help))->type_name(std::string(placeholder));
  return *this;
}

options& options::value(std::string_view names, std::string_view placeholder, std::string_view help,
                        std::optional<std::int64_t>& number) {
  // CLI11's own conversion would read 010 as eight.
  const auto convert = [&number, name = std::string(names)](const std::string& word) {
    number = to_integer(word);
    if (!number) throw input_error(fmt::format("{} needs a whole number, not '{}'", name, word));
  };
  app_->add_option_function<std::string>(std::string(names), convert, std::string(help))
      ->type_name(std::string(placeholder));
  return *this;
}

options& options::value(std::string_view names, std::string_view placeholder, std::string_view help,
                        std::vector<std::string>& texts) {
  app_->add_option(std::string(names), texts, std::string(help))
      ->type_name(std::string(placeholder))
      ->allow_extra_args(false);
  return *this;
}

options& options::target(std::string_view names, std::string_view placeholder, std::string_view help,
                         std::string& text) {
  const auto take = [&text, name = std::string(names)](const std::string& word) {
    if (word.empty()) throw input_error(name + " needs a value that is not empty");
    text = word;
  };
  app_->add_option_function<std::string>(std::string(names), take, std::string(help))
      ->type_name(std::string(placeholder));
  return *this;
}

options& options::positional(std::string_view name, std::string_view help, std::string& word) {
  app_->add_option(std::string(name), word, std::string(help))->type_name("")->required();
  return *this;
}

options& options::positional(std::string_view name, std::string_view help, std::vector<std::string>& words) {
  app_->add_option(std::string(name), words, std::string(help))->type_name("");
  return *this;
}

void options::parse(arguments words) {
  std::vector<std::string> last_first(words.rbegin(), words.rend());
  std::ranges::replace(last_first, std::string("-help"), std::string("--help"));  // HTCondor's spelling
  try {
    app_->parse(last_first);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app_->help());
    throw help_shown{};
  } catch (const CLI::ParseError& error) {
    throw input_error(fmt::format("{}. Try --help.", error.what()));
  }
}

}  // namespace troupe::cli
