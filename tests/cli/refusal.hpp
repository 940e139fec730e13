#pragma once

#include <boost/test/unit_test.hpp>
#include <string_view>

#include "runtime/system/error.hpp"

namespace troupe::testing {

/// For BOOST_TEST: whether `attempt` throws an input_error whose message holds `cause`.
template <class Attempt>
boost::test_tools::predicate_result is_refused(Attempt attempt, std::string_view cause) {
  boost::test_tools::predicate_result result(false);
  try {
    attempt();
    result.message() << "nothing was thrown";
  } catch (const input_error& error) {
    result = std::string_view(error.what()).find(cause) != std::string_view::npos;
    result.message() << "the message is: " << error.what();
  }
  return result;
}

}  // namespace troupe::testing
