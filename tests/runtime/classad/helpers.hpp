#pragma once

#include <boost/test/unit_test.hpp>
#include <initializer_list>
#include <string>
#include <string_view>

#include "runtime/classad/forms.hpp"
#include "runtime/system/error.hpp"

namespace troupe::testing {

struct evaluation {
  std::string_view text;
  std::string_view result;
};

/// Checks that each text evaluates to what prints as its result.
inline void check_values(std::initializer_list<evaluation> cases, const classad::ad& my = {},
                         const classad::ad* target = nullptr, classad::moment now = {}) {
  for (const auto& [text, result] : cases) {
    BOOST_TEST_INFO(text);
    BOOST_TEST(to_string(classad::evaluate(classad::parse_expr(text), my, target, now)) == result);
  }
}

/// The message with which `action` refuses its input, or "accepted".
template <class Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const input_error& fault) {
    return fault.what();
  }
  return "accepted";
}

inline std::string repeated(std::string_view text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

}  // namespace troupe::testing
