#include "net/token.hpp"

#include <boost/test/unit_test.hpp>

#include "tests/scratch_folder.hpp"

using namespace troupe;
using namespace std::chrono_literals;

BOOST_AUTO_TEST_SUITE(token)

struct pool_key {
  testing::scratch_folder folder;
  net::token_authority authority{folder / "key"};
  net::token_authority::time_point now{1'000'000s};
  std::string issued = authority.issue("ada", now + 60s);
};

BOOST_FIXTURE_TEST_CASE(a_token_names_its_subject_until_it_expires, pool_key) {
  BOOST_TEST(net::token_authority(folder / "key").verify(issued, now + 59s).subject == "ada");
  BOOST_CHECK_THROW(authority.verify(issued, now + 60s), input_error);
  BOOST_TEST(authority.issue("ada", now + 60s) != issued);
}

BOOST_FIXTURE_TEST_CASE(only_our_own_unchanged_tokens_count, pool_key) {
  BOOST_CHECK_THROW(net::token_authority(folder / "other").verify(issued, now), input_error);
  for (std::size_t at = 0; at < issued.size(); ++at) {
    std::string changed = issued;
    changed[at] ^= 1;
    BOOST_CHECK_THROW(authority.verify(changed, now), input_error);
    BOOST_CHECK_THROW(authority.verify(issued.substr(0, at), now), input_error);
  }
  const auto claims = issued.substr(issued.find('.'), issued.rfind('.') - issued.find('.') + 1);
  BOOST_CHECK_THROW(authority.verify("eyJhbGciOiJub25lIn0" + claims, now), input_error);  // {"alg":"none"}
}

BOOST_FIXTURE_TEST_CASE(the_key_must_be_private_and_whole, pool_key) {
  namespace fs = std::filesystem;
  BOOST_TEST((fs::status(folder / "key").permissions() == fs::perms{0600}));
  fs::permissions(folder / "key", fs::perms{0644});
  BOOST_CHECK_THROW(net::token_authority{folder / "key"}, input_error);
  fs::permissions(folder / "key", fs::perms{0600});
  fs::resize_file(folder / "key", 0);
  BOOST_CHECK_THROW(net::token_authority{folder / "key"}, input_error);
}

BOOST_AUTO_TEST_SUITE_END()
