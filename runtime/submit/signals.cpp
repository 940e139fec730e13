#include "runtime/submit/signals.hpp"

#include <cassert>
#include <csignal>
#include <cstring>

#include "runtime/system/text.hpp"

namespace troupe::submit {

std::optional<int> signal_number(std::string_view text) {
  text = trim(text);
  const auto given = to_integer(text);
  if (istarts_with(text, "SIG")) text.remove_prefix(3);
  if (iequals(text, "IO")) return SIGIO;
  for (int number = 1; number < NSIG; ++number) {
    const char* name = ::sigabbrev_np(number);
    if (name != nullptr && (given == number || iequals(text, name))) return number;
  }
  return std::nullopt;
}

std::string signal_name(int number) {
  const char* name = ::sigabbrev_np(number);
  assert(name != nullptr);
  return std::string("SIG") + name;
}

std::optional<int> signal_of(const classad::ad& job, const classad::name& attribute) {
  const classad::value given = job.evaluate(attribute);
  if (const auto number = given.as_integer()) return signal_number(std::to_string(*number));
  return signal_number(given.text());
}

}  // namespace troupe::submit
