#include "cli/flags.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

bool looks_like_flag(std::string_view word) {
  return word.size() > 1 && word.front() == '-';
}

}  // namespace

std::string flag_reader::value() {
  if (rest_.empty()) throw input_error(fmt::format("-{} needs a value", flag_));
  std::string word = rest_.front();
  rest_ = rest_.subspan(1);
  return word;
}

std::int64_t flag_reader::integer() {
  const std::string word = value();
  if (const auto number = to_integer(word)) return *number;
  throw input_error(fmt::format("-{} needs a whole number, not '{}'", flag_, word));
}

std::optional<std::string> flag_reader::optional_value() {
  if (rest_.empty() || looks_like_flag(rest_.front())) return std::nullopt;
  return value();
}

flags::flags(std::string_view usage, std::string_view description, std::string_view example)
    : usage_(usage), description_(description), example_(example) {}

flags& flags::on(std::string_view spec, std::string_view help, handler handle) {
  const auto name_end = std::min(spec.find(' '), spec.size());
  std::string name(spec.substr(0, name_end));
  const auto shortest = std::min(name.find('|'), name.size());
  std::erase(name, '|');
  flags_.push_back(
      {name, shortest, std::string(spec.substr(name_end)), std::string(help), std::move(handle)});
  return *this;
}

flags& flags::on(std::string_view spec, std::string_view help, bool& given) {
  return on(spec, help, [&given](flag_reader&) { given = true; });
}

flags& flags::on(std::string_view spec, std::string_view help, std::string& value) {
  return on(spec, help, [&value](flag_reader& reader) { value = reader.value(); });
}

flags& flags::ignore(std::string_view spec) {
  on(spec, "", handler{});
  flag& added = flags_.back();
  added.handle = [name = added.name, count = std::ranges::count(added.values, ' ')](flag_reader& reader) {
    for (auto left = count; left > 0; --left) reader.value();
    warn(fmt::format("-{} has no effect in Troupe", name));
  };
  return *this;
}

flags& flags::refuse(std::string_view spec, std::string_view reason) {
  on(spec, "", handler{});
  flag& added = flags_.back();
  added.handle = [message = fmt::format("-{} is not supported: {}", added.name, reason)](flag_reader&) {
    throw input_error(message);
  };
  return *this;
}

flags& flags::on_operand(operand_handler handle) {
  handle_operand_ = std::move(handle);
  return *this;
}

flags& flags::with_common_flags() {
  on("v|ersion", "", [](flag_reader&) {
    print_version();
    throw help_shown{};
  });
  return ignore("d|ebug");
}

std::vector<std::string> flags::parse(arguments words, bool (*is_operand)(std::string_view)) const {
  std::vector<std::string> operands;
  const auto take_operand = [&](std::string_view word) {
    if (handle_operand_) {
      handle_operand_(std::string(word), words);
    } else {
      operands.emplace_back(word);
    }
  };
  bool flags_ended = false;
  while (!words.empty()) {
    const std::string_view word = words.front();
    words = words.subspan(1);
    if (flags_ended || !looks_like_flag(word)) {
      take_operand(word);
      continue;
    }
    if (word == "--") {
      flags_ended = true;
      continue;
    }
    const std::string_view bare = word.substr(word.starts_with("--") ? 2 : 1);
    const auto colon = std::min(bare.find(':'), bare.size());
    const std::string_view name = bare.substr(0, colon);
    if (const flag* found = find(name)) {
      flag_reader reader(found->name, bare.substr(std::min(colon + 1, bare.size())), words);
      found->handle(reader);
    } else if (!name.empty() && std::string_view("help").starts_with(name)) {
      show_help();
    } else if (is_operand && is_operand(word)) {
      take_operand(word);
    } else {
      refuse_unknown(word, name);
    }
  }
  return operands;
}

const flags::flag* flags::find(std::string_view name) const {
  const auto found = std::ranges::find_if(flags_, [&](const flag& candidate) {
    return name.size() >= candidate.shortest && candidate.name.starts_with(name);
  });
  return found == flags_.end() ? nullptr : &*found;
}

void flags::show_help() const {
  fmt::print("Usage: {}\n\n{}\n\n", usage_, description_);
  for (const flag& each : flags_) {
    if (!each.help.empty()) fmt::print("  -{:<27} {}\n", each.name + each.values, each.help);
  }
  fmt::print("  -{:<27} {}\n\nExample:\n  {}\n", "help", "print this text", example_);
  throw help_shown{};
}

void flags::refuse_unknown(std::string_view word, std::string_view name) const {
  std::vector<std::string_view> names;
  names.reserve(flags_.size());
  for (const flag& each : flags_) names.emplace_back(each.name);
  const auto nearest = nearest_name(name, names);
  throw input_error(fmt::format("unknown option {}. {}", word,
                                nearest ? fmt::format("Did you mean -{}?", *nearest) : "Try --help."));
}

}  // namespace troupe::cli
