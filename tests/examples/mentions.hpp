#pragma once

#include <boost/test/unit_test.hpp>
#include <string_view>

namespace troupe::testing {

/// Shows the whole text when it fails.
inline boost::test_tools::assertion_result mentions(std::string_view text, std::string_view part) {
  boost::test_tools::assertion_result result(text.find(part) != std::string_view::npos);
  result.message() << "looked for \"" << part << "\" in:\n" << text;
  return result;
}

}  // namespace troupe::testing
