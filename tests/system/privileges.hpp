#pragma once

#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <cstdio>

namespace troupe::testing {

/// The precondition of a case with several accounts.
inline boost::test_tools::assertion_result may_switch_accounts(boost::unit_test::test_unit_id /*unit*/) {
  if (::geteuid() != 0) std::puts("skipped: switching accounts needs root");
  return ::geteuid() == 0;
}

}  // namespace troupe::testing
