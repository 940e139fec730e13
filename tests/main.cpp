#define BOOST_TEST_MODULE troupe
#include <boost/test/unit_test.hpp>

#include <cstdlib>

namespace {

/// Property tests repeat from run to run, unless RC_PARAMS asks for another seed.
struct fixed_seed {
  fixed_seed() { ::setenv("RC_PARAMS", "seed=1", /*overwrite=*/0); }
};

}  // namespace

BOOST_TEST_GLOBAL_CONFIGURATION(fixed_seed);
