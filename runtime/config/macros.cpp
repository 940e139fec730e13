#include "runtime/config/macros.hpp"

#include <fmt/format.h>

#include "runtime/classad/work.hpp"
#include "runtime/config/expansion.hpp"
#include "runtime/config/numbers.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::config {

namespace {

[[noreturn]] void refuse_size() {
  throw input_error(fmt::format("macros expand to more than the limit of {} MiB", max_expanded_bytes >> 20));
}

}  // namespace

void spend_steps(std::size_t steps, std::size_t bytes) {
  constexpr std::size_t bytes_in_a_step = 16;
  if (!classad::spend_work(static_cast<std::int64_t>(steps + bytes / bytes_in_a_step)))
    throw input_error("macros and expressions take more steps than one request may");
}

void spend_on_copy(std::string_view text) {
  constexpr std::size_t copied_in_a_step = 256;
  spend_steps(1 + text.size() / copied_in_a_step, 0);
}

void expansion::spend(std::size_t references, std::size_t bytes) {
  references_ += references;
  bytes_ += bytes;
  if (bytes_ > max_expanded_bytes) refuse_size();
  if (references_ > max_macro_references) {
    throw input_error(fmt::format("macros need more than the limit of {} references", max_macro_references));
  }
  spend_steps(references, bytes);
}

void expansion::append(std::string& out, std::string_view text) {
  spend(1, text.size());
  std::size_t done = 0;
  while (const auto found = find_reference(text, done)) {
    out += text.substr(done, found->begin - done);
    if (++depth_ > max_macro_depth) {
      throw input_error(fmt::format("${}({:.80}) leads back to itself, or more than {} macros deep",
                                    found->function, found->body, max_macro_depth));
    }
    if (found->function.empty()) {
      done = append_plain(out, *found);
    } else if (const auto function = find_macro_function(found->function)) {
      const std::string result = function(*this, *found);
      spend(1, result.size());
      out += result;
      done = found->end;
    } else {
      done = found->body_begin();
      out += text.substr(found->begin, done - found->begin);
    }
    --depth_;
  }
  out += text.substr(done);
}

std::size_t expansion::append_plain(std::string& out, const reference& found) {
  const auto [written, fallback] = cut_at(found.body, ':');
  std::string computed;
  std::string_view name = written;
  if (!is_macro_name(name)) {
    append(computed, written);
    name = computed;
    // Not a macro: a shell's `$(date +%s)`, for one.
    if (!name.empty() && !is_macro_name(name)) {
      out.append("$(").append(name);
      return found.body_begin() + written.size();
    }
  }
  if (iequals(name, "DOLLAR")) {
    out += '$';
  } else if (const auto value = names_.find(name); value && !value->empty()) {
    append(out, *value);
  } else if (fallback) {
    append(out, *fallback);
  }
  return found.end;
}

std::string expansion::expanded(std::string_view text) {
  std::string out;
  append(out, text);
  return out;
}

expansion::argument expansion::resolve(std::string_view written) {
  written = trim(written);
  std::string text = expanded(written);
  // `$Fn($(file))` means the file's name, even if a macro happens to be called the same.
  if (written.starts_with('$')) return {std::move(text), true};
  const auto value = is_macro_name(text) ? names_.find(text) : std::nullopt;
  return {value ? expanded(*value) : std::move(text), value.has_value()};
}

std::optional<std::string> expansion::value_of(std::string_view written) {
  auto [text, from_macro] = resolve(written);
  return from_macro ? std::optional(std::move(text)) : std::nullopt;
}

std::string expansion::formula(std::string_view written) {
  constexpr std::size_t references_in_an_evaluation = 100;
  std::string text = operand(written);
  spend(references_in_an_evaluation, 0);
  if (uses_chance(text)) names_.note_chance();
  return text;
}

std::uint64_t expansion::draw(std::uint64_t highest) {
  names_.note_chance();
  return outside_.random(highest);
}

void expand_into(std::string& out, std::string_view text, macro_source& names, surroundings& outside) {
  expansion(names, outside).append(out, text);
}

std::string expand(std::string_view text, macro_source& names, surroundings& outside) {
  return expansion(names, outside).expanded(text);
}

std::string expand_self(std::string_view name, std::string_view text, macro_source& names,
                        surroundings& outside, std::string_view alias) {
  std::string out;
  std::size_t done = 0;
  std::size_t from = 0;
  while (const auto found = find_reference(text, from)) {
    const bool plain = found->function.empty();
    const auto [subject, fallback] = cut_at(found->body, plain ? ':' : ',');
    const bool is_self = iequals(subject, name) || (!alias.empty() && iequals(subject, alias));
    if (!is_self || (!plain && (found->function == "ENV" || !find_macro_function(found->function)))) {
      from = found->body_begin();
      continue;
    }
    out += text.substr(done, found->begin - done);
    done = from = found->end;
    auto value = names.find(name);
    if (!value) value = names.find(subject);
    if (!plain) {
      expand_into(out, text.substr(found->begin, found->end - found->begin), names, outside);
    } else if (value && !value->empty()) {
      spend_on_copy(*value);
      out += *value;
    } else if (fallback) {
      out += expand_self(name, *fallback, names, outside, alias);
    }
    if (out.size() > max_expanded_bytes) refuse_size();
  }
  out += text.substr(done);
  return out;
}

std::string as_literal(std::string_view text) {
  std::string value;
  for (const char& c : text) value += c == '$' ? std::string_view("$(DOLLAR)") : std::string_view(&c, 1);
  return value;
}

}  // namespace troupe::config
